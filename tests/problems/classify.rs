//! Which problem a file is.

use super::common::*;

fn solve(path: &str, input: &str, flags: &[&str]) -> Ran {
    let workdir = Workdir::new();
    workdir.write("rules.toml", "[[rules]]\nglob = 'ruled/**'\nproblem = 'гуртки'");
    workdir.write(path, input);
    workdir.run(&[&["solve", "-v", "--config", "rules.toml", path], flags].concat())
}

#[test]
fn the_first_way_that_applies_decides() {
    for (path, first_line, flags, way) in [
        ("keys.in", "problem: keys\n", &["--problem", "Clubs"][..], "the --problem flag"),
        ("keys.in", "# problem: clubs\n", &[], "the header"),
        ("keys.in", "PROBLEM=Кружки\n", &[], "the header"),
        ("ruled/keys.in", "", &[], "the rule \"ruled/**\""),
        ("keys/Test_Clubs3.in", "KEYS\n", &[], "the file name"),
        ("keys/clubs/a/07.in", "", &[], "the folder name"),
        ("monkeys.in", "# clubs\n", &[], "the first line"),
        ("monkeys.in", "", &[], "the content"),
    ] {
        let ran = solve(path, &format!("{first_line}{CLUBS}"), flags);
        assert_eq!(ran.exits(0), CLUBS_ANSWER);
        assert_contains(&ran.stderr, &format!("problem: clubs, chosen by {way}\n"));
    }
}

#[test]
fn a_file_that_fits_nothing_is_told_why() {
    let ran = solve("01.in", "1 2 3\n", &[]);
    for part in ["as keys it fails", "as bincoin it fails", "as clubs it fails", "# problem: NAME"]
    {
        ran.fails(1, part);
    }
    solve("01.in", "0\n", &[]).fails(1, "fits none");
    solve("01.in", "problem: chess\n1\n", &[]).fails(1, "the known ones are keys, bincoin, clubs");
    solve("01.in", CLUBS, &["--problem", "chess"]).fails(2, "unknown problem");
}

#[test]
fn a_misnamed_file_is_told_what_it_would_fit() {
    solve("keys.in", BINCOIN, &[]).fails(1, "because of the file name, but it would fit bincoin");
}

#[test]
fn a_config_that_was_not_named_is_not_read_but_is_mentioned() {
    let workdir = Workdir::new();
    workdir.write("config.toml", "not even TOML");
    assert_eq!(workdir.run_with_stdin(&["solve"], CLUBS).exits(0), CLUBS_ANSWER);
    workdir.run_with_stdin(&["solve"], "1 2 3\n").fails(1, "./config.toml was not read");
    for command in ["solve", "batch"] {
        workdir.run(&[command, "x", "--problem", "sum"]).fails(2, "./config.toml was not read");
    }
}

#[test]
fn a_line_that_only_looks_like_a_header_names_nothing() {
    let input = |name| format!("Problem: {name}\n{CLUBS}");
    for path in ["clubs.in", "ruled/1.in"] {
        assert_eq!(solve(path, &input("after school"), &[]).exits(0), CLUBS_ANSWER);
        for meant in ["clubz", "keys again"] {
            solve(path, &input(meant), &[]).fails(1, "unknown problem");
        }
    }
    solve("01.in", &input("after school"), &[]).fails(1, "unknown problem");
}

#[test]
fn content_chooses_only_where_the_config_has_no_solver_of_its_own() {
    let workdir = Workdir::new();
    let run = |args: &[&str]| workdir.run(&[args, &["--config", "config.toml"]].concat());
    workdir.write("config.toml", "watch.settle = '20ms'\nproblems.total.command = ['wc', '-l']");
    for name in ["set/01.in", "spool/inbox/01.in", "clubs.in"] {
        workdir.write(name, CLUBS);
    }
    run(&["solve", "set/01.in"]).fails(1, "[[rules]], or with --problem");
    let piped = workdir.run_with_stdin(&["solve", "--config", "config.toml"], CLUBS);
    piped.fails(1, "`# problem: NAME`, or with --problem");
    assert_contains(
        run(&["batch", "set", "--write-answers"]).exits(1),
        "cannot tell which problem",
    );
    assert_eq!(workdir.files("set"), ["01.in"]);
    run(&["watch", "--once"]).exits(1);
    let reason = workdir.read("spool/quarantine/01.err");
    assert!(reason.contains("[[rules]]") && !reason.contains("--problem"), "{reason}");
    assert_eq!(run(&["solve", "clubs.in"]).exits(0), CLUBS_ANSWER);

    workdir.write("config.toml", "problems.total.tests = 'set'");
    assert_eq!(run(&["solve", "set/01.in"]).exits(0), CLUBS_ANSWER);
}
