//! Runs the worked example of `docs/programs.md` as it stands there.

use std::env;
use std::path::Path;

use super::*;

#[test]
fn the_worked_example_gives_what_the_page_shows() {
    let page = include_str!("../../docs/programs.md");
    let example = page.split("\n## ").find(|part| part.starts_with("A worked example")).unwrap();
    let folder = Path::new(common::BINARY).parent().unwrap().display();
    let path = format!("{folder}:{}", env::var("PATH").unwrap());
    let (sandbox, mut commands) = (Sandbox::new(), 0);
    let pieces: Vec<_> = example.split("```").collect();
    for pair in pieces.chunks_exact(2) {
        let (language, body) = pair[1].split_once('\n').unwrap();
        if language != "console" {
            // The text above a file ends with its name.
            sandbox.write(pair[0].rsplit('`').nth(1).unwrap(), body);
            continue;
        }
        for step in format!("\n{body}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let mut shell = sandbox.program("sh");
            shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path);
            assert_eq!(finish(&mut shell, b"").stdout.trim_end(), shown.trim_end(), "{command}");
            commands += 1;
        }
    }
    assert!(commands >= 5);
}
