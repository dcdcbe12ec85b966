//! What is said when something other than a plain wrong answer happens.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

const ALL: &str = "mine --against ref --generator gen --validator valid";

#[test]
fn a_program_of_the_jury_that_fails_is_blamed_itself() {
    for (program, flags, blame) in [
        ("ref", "", "the reference failed"),
        ("gen", "", "the generator failed with exit code 7, with the seed 1"),
        ("valid", "", "is not a legal input: the validator refused the input, with exit code 7"),
        ("check", " --checker check", "checker failed with exit code 7"),
    ] {
        let workdir = adding(SUM);
        let code = if program == "check" { 9 } else { 7 };
        workdir.script(program, &format!("echo out of order >&2; exit {code}"));
        let ran = stress(&workdir, &format!("{ALL}{flags}"));
        ran.fails(1, &blame.replace('7', &code.to_string()));
        assert_contains(&ran.stderr, "out of order");
        assert_contains(&ran.stderr, "not the solution's fault");
    }
}

#[test]
fn a_solution_that_is_not_deterministic_is_called_so() {
    let ran = stress(&adding("echo x$(od -An -N8 -tu8 /dev/urandom)"), ALL);
    assert_eq!(ran.exits(1), "1\n0\n");
    assert_contains(&ran.stderr, "not deterministic");
    assert!(!stress(&adding("echo x"), ALL).stderr.contains("deterministic"));
}

#[test]
fn shrinking_has_its_own_time() {
    let ran = stress(&adding("echo 0"), &format!("{ALL} --shrink-for 1ns"));
    assert!(ran.exits(1).starts_with("5\n"), "{ran:?}");
    assert_contains(&ran.stderr, "--shrink-for");
}

#[test]
fn ctrl_c_prints_the_best_so_far() {
    let workdir = adding("echo 0");
    // No input after the first is ever validated, so the shrinking cannot end by itself.
    workdir.script("valid", "read n; [ $n = 5 ] || { sleep 600; exit 3; }");
    let mut command = command(&workdir, &format!("{ALL} --workers 1 --out found"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    assert!((&mut stderr).lines().any(|line| line.unwrap().contains("Shrinking")));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let mut rest = String::new();
    stderr.read_to_string(&mut rest).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130), "{rest}");
    assert!(output.stdout.starts_with(b"5\n"));
    assert_contains(&rest, "best so far");
    assert_eq!(workdir.read("found/stress-1.in").as_bytes(), output.stdout);
}

#[test]
fn what_is_missing_is_wrong_usage() {
    let workdir = adding(SUM);
    stress(&workdir, "mine").fails(2, "--generator");
    stress(&workdir, "mine --generator gen").fails(2, "--against");
    stress(&workdir, "absent --against ref --generator gen").fails(2, "absent");
    stress(&workdir, &format!("{ALL} --from absent.in")).fails(2, "neither a test nor a file");
}

#[test]
fn a_program_of_the_jury_that_is_unsteady_is_not_taken_for_another() {
    let random = "$(od -An -N4 -tu4 /dev/urandom)";
    for (program, body, said) in [
        ("ref", format!("echo {random}"), "the reference is not deterministic"),
        ("gen", format!("echo 1; echo {random}"), "different inputs for one seed"),
        ("valid", "kill -SEGV $$".to_owned(), "error: the validator was killed"),
        ("valid", "exit 42".to_owned(), "--protocol kattis"),
    ] {
        let workdir = adding("echo x");
        workdir.script(program, &body);
        let ran = stress(&workdir, ALL);
        ran.exits(1);
        assert_contains(&ran.stderr, said);
    }
}
