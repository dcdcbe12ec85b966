//! Fills in the placeholders of a language's commands.
//!
//! | Placeholder | Becomes |
//! |---|---|
//! | `{source}` | the source file, or the one to start if there are several |
//! | `{sources}` | all of them, as a word each |
//! | `{program}` | the file that the compiler makes |
//! | `{folder}` | the folder of these |
//! | `{class}` | the Java class that has `main` |
//! | `{dialect}` | Free Pascal's mode: `delphi` for a `.dpr` file, and else `fpc` |
//! | `{memory}`, `{heap}`, `{young}`, `{stack}` | in MiB: the limit, and the parts of it for a virtual machine |
//! | `{first_heap}`, `{whole_heap}` | in MiB: a JVM's heap at its start, and at most |

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The compiler's output. No source is likely to have this name.
pub(super) const PROGRAM: &str = "solverd-program";

/// What a virtual machine needs besides its heap, in MiB.
const RUNTIME: u64 = 48;

/// The files of one program, relative to its folder.
#[derive(Clone, Default)]
pub(super) struct Layout {
    pub(super) source: PathBuf,
    pub(super) sources: Vec<PathBuf>,
    pub(super) class: String,
}

impl Layout {
    pub(super) fn of_one(source: &str) -> Self {
        Self { source: source.into(), sources: vec![source.into()], class: String::new() }
    }
}

pub(super) struct Template<'a> {
    pub(super) layout: &'a Layout,
    pub(super) folder: &'a Path,
    pub(super) memory: u64,
}

impl Template<'_> {
    pub(super) fn argv(&self, words: &[String]) -> Vec<OsString> {
        let expand = |word: &String| match word.as_str() {
            "{sources}" => {
                self.layout.sources.iter().map(|source| self.folder.join(source).into()).collect()
            }
            word => vec![self.fill(word)],
        };
        words.iter().flat_map(expand).collect()
    }

    /// `pairs` are `NAME=value`, between spaces.
    pub(super) fn env(&self, pairs: &str) -> impl Iterator<Item = (OsString, OsString)> {
        let pairs = pairs.split_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.into(), self.fill(value)))
    }

    /// The bytes beyond the limit that the command `words` may use. A JVM holds a program to its heap
    /// by itself, and the young generation beside that heap is solverd's choice and not the program's.
    pub(super) fn allowance(&self, words: &[String]) -> u64 {
        let has_young = words.iter().any(|word| word.contains("{whole_heap}"));
        if has_young { (self.mebibytes() / 8) << 20 } else { 0 }
    }

    fn mebibytes(&self) -> u64 {
        (self.memory >> 20).max(16)
    }

    /// What was put in is not searched again, so a file's name cannot hold a placeholder.
    fn fill(&self, word: &str) -> OsString {
        let mut pieces = word.split('{');
        let mut filled = OsString::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some((self.value(name)?, rest))) {
                Some((value, rest)) => filled.extend([value, rest.into()]),
                None => filled.push(format!("{{{piece}")),
            }
        }
        filled
    }

    fn value(&self, name: &str) -> Option<OsString> {
        let memory = self.mebibytes();
        let (heap, young) = (memory.saturating_sub(RUNTIME).max(memory / 2), memory / 8);
        let mebibytes = match name {
            "source" => return Some(self.folder.join(&self.layout.source).into()),
            "program" => return Some(self.folder.join(PROGRAM).into()),
            "folder" => return Some(self.folder.into()),
            "class" => return Some(self.layout.class.clone().into()),
            "dialect" => {
                let extension = self.layout.source.extension().unwrap_or_default();
                return Some(
                    if extension.eq_ignore_ascii_case("dpr") { "delphi" } else { "fpc" }.into(),
                );
            }
            "memory" => memory,
            "heap" => heap,
            "young" => young,
            // The kernel refuses to promise more than the machine has.
            "first_heap" => heap.min(machine_mebibytes() / 2).max(young + 2),
            // The JVM's own objects stand beside the program's.
            "whole_heap" => heap + young + 2,
            // A JVM takes no more.
            "stack" => memory.min(1024),
            _ => return None,
        };
        Some(mebibytes.to_string().into())
    }
}

fn machine_mebibytes() -> u64 {
    let machine = rustix::system::sysinfo();
    (machine.totalram as u64 * u64::from(machine.mem_unit)) >> 20
}
