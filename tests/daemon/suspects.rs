//! Solutions and sets that are in hand when the daemon dies.

use super::judging::{RIGHT, classroom, hand_in, verdict};
use super::sets::zip;
use super::*;

/// Kills the daemon that this test has started, and never ends by itself.
const KILL: &str = r#"kill -9 $(cat "$HERE/spool/state/lock"); sleep 60"#;

fn exit_codes<const N: usize>(workdir: &Workdir) -> [i32; N] {
    [(); N].map(|()| workdir.run(&["watch", "--once", "--workers", "1"]).code)
}

fn with_a_set(program: &str) -> Workdir {
    let workdir =
        configured("watch = { sets = true, settle = '1ms' }\nproblems.p.command = ['./p']");
    workdir.script("p", program);
    let tests: Vec<_> = (1..=9).map(|test| (format!("p/{test}.in"), test.to_string())).collect();
    let tests: Vec<_> = tests.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    workdir.write("spool/inbox/x.zip", zip(&tests));
    workdir
}

#[test]
fn a_set_that_keeps_ending_the_daemon_is_quarantined() {
    let workdir = with_a_set(&format!("if grep -q 3; then {KILL}; fi"));
    assert_eq!(exit_codes(&workdir), [-1, -1, -1, -1, -1, 1]);
    assert_contains(&workdir.read("spool/quarantine/x.zip.err"), "died 5 times");
}

#[test]
fn a_set_that_gets_further_at_each_start_is_not_blamed() {
    let workdir = with_a_set(&format!(r#"if mkdir "$HERE/seen-$(cat)"; then {KILL}; fi"#));
    assert_eq!(exit_codes(&workdir), [-1, -1, -1, -1, -1, -1, -1, -1, -1, 0]);
    assert_contains(&workdir.read("spool/logs/x.zip.log"), "9 solved");
}

#[test]
fn only_the_solution_that_keeps_ending_the_daemon_is_quarantined() {
    let workdir =
        classroom("problems.sum.checker = { command = ['./check'], protocol = 'testlib' }");
    workdir
        .script("check", &format!(r#"if grep -qx killer "$2"; then {KILL}; fi; cmp -s "$2" "$3""#));
    hand_in(&workdir, "sum/anna.sh", "echo killer");
    hand_in(&workdir, "sum/bob.sh", RIGHT);
    let codes = exit_codes::<10>(&workdir);
    assert_eq!(codes.last(), Some(&0), "{codes:?}");
    assert_eq!(workdir.files("spool/quarantine"), ["sum/anna.sh", "sum/anna.sh.err"]);
    assert_contains(&workdir.read("spool/quarantine/sum/anna.sh.err"), "died 5 times");
    assert_eq!(verdict(&workdir, "sum/bob.sh")["verdict"], "AC");
}
