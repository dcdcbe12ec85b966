//! Runs the examples of the manual as they stand there.

use std::env;
use std::path::Path;

use super::{BINARY, Workdir, finish};

/// Runs each command of the `console` blocks in `text`, and expects the output that is shown. Any
/// other block is a file, whose name ends the text above it. Returns the number of commands.
pub(crate) fn follow(text: &str) -> usize {
    let folder = Path::new(BINARY).parent().unwrap().display();
    let path = format!("{folder}:{}", env::var("PATH").unwrap());
    let (workdir, mut commands) = (Workdir::new(), 0);
    let pieces: Vec<_> = text.split("```").collect();
    for pair in pieces.chunks_exact(2) {
        let (language, body) = pair[1].split_once('\n').unwrap();
        if language != "console" {
            workdir.write(pair[0].rsplit('`').nth(1).unwrap(), body);
            continue;
        }
        for step in format!("\n{body}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let mut shell = workdir.program("sh");
            shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path);
            assert_eq!(finish(&mut shell, b"").stdout.trim_end(), shown.trim_end(), "{command}");
            commands += 1;
        }
    }
    commands
}
