//! What must hold for any bytes at all. The library includes this file when it is built for fuzzing.

use crate::config::Config;
use crate::engine::Engine;
use crate::job::{Cause, Deadline, Job, Trace};
use crate::problems::{self, Rejection};
use crate::text::{self, Diagnostic, Text};

/// Every diagnostic can be shown, and cannot steer a terminal.
fn show(diagnostic: &Diagnostic) {
    let shown = diagnostic.render("x.in");
    assert!(shown.chars().all(|c| c == '\n' || !c.is_control()), "{shown:?}");
}

/// The fast path and the lexer read the same integers.
pub fn reader(bytes: &[u8]) {
    assert!(text::without_known_header(bytes, |_| true).len() <= bytes.len());
    text::ends_in_line_break(bytes);
    let Ok(text) = Text::decode(bytes).inspect_err(show) else { return };
    let (mut fast, mut slow) = (text.scan(), text.scan());
    loop {
        let mut row = [0];
        let in_bulk = fast.integers(&mut row, 0..=u32::MAX, "a number").map(|()| row[0]);
        assert_eq!(in_bulk, slow.odd_integer(0..=u32::MAX, &"a number"));
        if in_bulk.inspect_err(show).is_err() {
            return drop(text.notes());
        }
    }
}

/// The first line is the file's path.
pub fn classifier(bytes: &[u8]) {
    use std::os::unix::ffi::OsStrExt;
    let (name, bytes) = bytes.split_at(memchr::memchr(b'\n', bytes).map_or(0, |at| at + 1));
    let name = std::ffi::OsStr::from_bytes(name.trim_ascii_end()).as_ref();
    let engine = Engine::new(&Config::default(), Vec::new()).unwrap();
    let job = Job { name, bytes, problem: None };
    let _ = engine.classify(&job).inspect_err(|refusal| show(&refusal.diagnostic));
}

/// No proof fails, `check` accepts the answer, and what `validate` accepts is answered.
pub fn problem(name: &str, bytes: &[u8]) {
    let problem = problems::find(name).unwrap();
    let is_valid = problem.validate(bytes).inspect_err(show).is_ok();
    let Ok(input) = Text::decode(bytes) else { return assert!(!is_valid) };
    match problem.answer(&input, Deadline::NEVER, &mut Trace::default()) {
        Ok(answer) => {
            let check = |output| {
                problem.check(&input, &Text::decode_answer(output).ok()?, Deadline::NEVER).err()
            };
            assert!(check(&answer).is_none());
            assert!(!matches!(check(&bytes[1..]), Some(Rejection::Unjudged(_))));
        }
        Err(refusal) => {
            show(&refusal.diagnostic);
            assert!(refusal.cause == Cause::Malformed && !is_valid, "{refusal:?}");
        }
    }
}
