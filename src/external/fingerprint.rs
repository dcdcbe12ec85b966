//! What enters the version of a user's program, and how it is written.
//!
//! Output folders store versions, so these bytes never change. A key that is added later enters
//! only where it is set.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::command::Command;
use crate::protocol::Protocol;
use crate::sandbox::Limits;

/// A piece of what is hashed.
pub(super) enum Part {
    Text(String),
    /// A file, or those files below a folder that the function wants.
    Files(PathBuf, fn(&Path) -> bool),
}

pub(super) fn command_parts(command: &Command) -> Vec<Part> {
    let Limits { time, cpu_time, memory, output } = command.limits;
    let (words, time) = (list(&command.written), duration(time));
    let mut text = format!("{words} Limits {{ time: {time}, memory: {memory}, output: {output} }}");
    text.extend(cpu_time.map(|limit| format!(" cpu_time {}", duration(limit))));
    // A class path is often the config's own folder, where tests and reports come and go.
    let is_code = |file: &Path| file.extension().is_some_and(|it| it == "class" || it == "jar");
    let files = command.files.iter().map(|path| Part::Files(path.clone(), is_code));
    [Part::Text(text)].into_iter().chain(files).collect()
}

pub(super) fn jury_parts(command: &Command, protocol: Protocol, flags: &[String]) -> Vec<Part> {
    let text = format!("{} {}", protocol.stored_name(), list(flags));
    [Part::Text(text)].into_iter().chain(command_parts(command)).collect()
}

pub(super) fn dependency_parts(depends: &[PathBuf]) -> impl Iterator<Item = Part> {
    // Python writes these as it runs.
    let is_source = |file: &Path| file.extension().is_none_or(|it| it != "pyc");
    depends.iter().map(move |path| Part::Files(path.clone(), is_source))
}

/// Such as `["sh", "sum.sh"]`.
fn list(words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| quoted(word.as_bytes())).collect();
    format!("[{}]", words.join(", "))
}

/// `word` as a string literal of Rust's.
pub(super) fn quoted(word: &[u8]) -> String {
    let mut text = String::from('"');
    for chunk in word.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c == '\'' { text.push(c) } else { text.extend(c.escape_debug()) }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text + "\""
}

/// Such as `60s` or `1.5ms`, in the largest unit of which it has a whole one.
fn duration(duration: Duration) -> String {
    let nanoseconds = duration.as_nanos();
    let units = [(9, "s"), (6, "ms"), (3, "µs")];
    let fits = |&(digits, _): &(u32, &str)| nanoseconds >= 10_u128.pow(digits);
    let (digits, unit) = units.into_iter().find(fits).unwrap_or((0, "ns"));
    let (whole, rest) = (nanoseconds / 10_u128.pow(digits), nanoseconds % 10_u128.pow(digits));
    let fraction = format!(".{rest:00$}", digits as usize);
    format!("{whole}{}{unit}", fraction.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_written_as_the_first_release_wrote_them() {
        for (nanoseconds, text) in [
            (60_000_000_000, "60s"),
            (1_050_000_000, "1.05s"),
            (200_000_000, "200ms"),
            (1_500, "1.5µs"),
            (10, "10ns"),
        ] {
            assert_eq!(duration(Duration::from_nanos(nanoseconds)), text);
        }
        assert_eq!(
            list(&["it's".into(), "\"я\"\\\n\x1b".into()]),
            r#"["it's", "\"я\"\\\n\u{1b}"]"#
        );
        assert_eq!(quoted(b"a\xff"), r#""a\xFF""#);
    }
}
