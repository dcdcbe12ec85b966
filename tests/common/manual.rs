//! Runs the examples of the manual as they stand there.

use std::env;
use std::path::Path;

use super::{BINARY, Workdir, finish};

/// Runs each command of the `console` blocks in `text`, and expects the output that is shown. A
/// block that follows the words "as `NAME`:" is saved as that file, and any other is left alone.
/// Returns the number of commands.
pub(crate) fn follow(text: &str) -> usize {
    let folder = Path::new(BINARY).parent().unwrap().display();
    let path = format!("{folder}:{}", env::var("PATH").unwrap());
    let (workdir, mut commands) = (Workdir::new(), 0);
    let pieces: Vec<_> = text.split("```").collect();
    for pair in pieces.chunks_exact(2) {
        let (language, body) = pair[1].split_once('\n').unwrap();
        if let Some(name) = file_name(pair[0]) {
            workdir.write(name, body);
        }
        if language != "console" {
            continue;
        }
        for step in format!("\n{body}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let mut shell = workdir.program("sh");
            shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path);
            let output = finish(&mut shell, b"").stdout;
            if shown.contains('…') {
                assert!(is_excerpt(shown, &output), "{command}\n{output}\nis shown as\n{shown}");
            } else {
                assert_eq!(output.trim_end(), shown.trim_end(), "{command}");
            }
            commands += 1;
        }
    }
    commands
}

/// The name under which `prose` tells the reader to save the block that follows it.
fn file_name(prose: &str) -> Option<&str> {
    let (before, name) = prose.trim_end().strip_suffix("`:")?.rsplit_once('`')?;
    before.trim_end().ends_with(" as").then_some(name)
}

/// Whether `shown` is `output` with a `…` for each part that is left out. Measured times and sizes
/// may differ, and so may the spaces that align them.
fn is_excerpt(shown: &str, output: &str) -> bool {
    let (shown, output) = (without_measurements(shown), without_measurements(output));
    let parts: Vec<_> = shown.split('…').collect();
    let [first, middle @ .., last] = &parts[..] else { return shown == output };
    let between = output.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let Some(between) = between else { return false };
    middle.iter().try_fold(between, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

/// The words of `text` with one space between them, and a `#` for each figure such as `0.002 s`.
fn without_measurements(text: &str) -> String {
    let is_decimal = |word: &str| word.contains('.') && word.parse::<f64>().is_ok();
    let is_unit = |word: &&str| ["ms", "s", "KiB", "MiB"].contains(&word.trim_end_matches(':'));
    let mut words = text.split_whitespace().peekable();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let is_measurement = is_decimal(word) && words.next_if(is_unit).is_some();
        kept.push(if is_measurement { "#" } else { word });
    }
    kept.join(" ")
}
