//! Lets a solution and tests agree where either is in a legacy code page, such as Windows-1251.
//!
//! C, C++ and Pascal hold text as bytes, so beside such tests their sources are compiled as they
//! are. Any other source becomes UTF-8, and then its input and its output are converted instead.

use std::io;

use super::jury::Jury;
use super::opened::Opened;
use crate::sandbox::Blob;
use crate::text::{guess_code_page, is_in_a_code_page};
use crate::toolchain::{Executable, Program};

impl Jury {
    /// `program`, as it is to be built for these tests.
    pub(super) fn for_these_tests(&self, program: &Program) -> Program {
        let has_legacy_tests = || {
            let mut tests = self.package.tests.iter().flat_map(Opened::open);
            tests.any(|test| test.blobs().any(|blob| is_legacy(blob).unwrap_or(false)))
        };
        let keeps_code_page = program.keeps_code_page
            || (self.toolchain.is_in_a_code_page(program)
                && *self.has_legacy_tests.get_or_init(has_legacy_tests));
        Program { keeps_code_page, ..program.clone() }
    }
}

/// `input` in UTF-8, if both it and the source of `solution` were in a code page.
pub(super) fn input_for(solution: &Executable, input: &Blob) -> io::Result<Option<Blob<'static>>> {
    Ok(match solution.converted_from() {
        Some(page) if is_legacy(input)? => {
            let text = page.decode_without_bom_handling(&input.whole()?).0.into_owned();
            Some(text.into_bytes().into())
        }
        _ => None,
    })
}

/// `output` in the code page of the answer to `test`, if that is in one and `output` is in UTF-8.
pub(super) fn output_like_answer(
    solution: &Executable,
    test: &Opened,
    output: &Blob,
) -> io::Result<Option<Blob<'static>>> {
    // A package's own judge would not guess.
    let can_tell_page = solution.converted_from().is_some() || test.test.is_loose;
    let answer = match &test.answer {
        Some(answer) if can_tell_page && is_legacy(answer)? => answer.whole()?,
        _ => return Ok(None),
    };
    let page = solution.converted_from().unwrap_or_else(|| guess_code_page(&answer));
    let output = output.whole()?;
    let encoded = str::from_utf8(&output).ok().map(|text| page.encode(text));
    Ok(encoded.filter(|(.., has_flaws)| !has_flaws).map(|(bytes, ..)| bytes.into_owned().into()))
}

/// Of a large file only the first lines are looked at.
fn is_legacy(text: &Blob) -> io::Result<bool> {
    let start = text.read(0..Blob::SMALL)?;
    let is_cut = text.len() > Blob::SMALL;
    let end = if is_cut { start.iter().rposition(u8::is_ascii).unwrap_or(0) } else { start.len() };
    Ok(is_in_a_code_page(&start[..end]))
}
