//! What a program is given, and what becomes of its result.

use super::*;

#[test]
fn a_program_is_chosen_like_a_built_in_problem() {
    let sandbox = problem(SUM, "[[rules]]\nglob = 'week1/*'\nproblem = 'sum'");
    assert_eq!(answer(&sandbox, "1 2\n"), "3\n");
    for (name, input) in
        [("a.in", "# problem: sum\n1 2\n"), ("week1/a.in", "1 2\n"), ("Sum-01.in", "1 2\n")]
    {
        sandbox.write(name, input);
        let ran = finish(&mut solverd(&sandbox, &["solve", name]), b"");
        assert_eq!(ran.stdout, "3\n", "{name}: {ran:?}");
    }
}

#[test]
fn it_gets_the_bytes_as_they_are_less_the_header() {
    let sandbox = problem(r#"cat >"$HERE/got""#, "");
    let body = b"# a comment\r\n\xff\x00 0,5\r\nproblem: keys";
    answer(&sandbox, [b"problem: sum\r\n", &body[..]].concat());
    assert_eq!(fs::read(sandbox.path("got")).unwrap(), body);
    answer(&sandbox, "");
    assert_eq!(sandbox.read("got"), "");
}

#[test]
fn a_line_that_names_no_problem_is_data() {
    let keys = "validator = { command = ['grep', '-q', 'apples'], protocol = 'testlib' }";
    let sandbox = problem("cat", keys);
    assert_eq!(answer(&sandbox, "problem: 3 apples\n4\n"), "problem: 3 apples\n4\n");
    assert_eq!(answer(&sandbox, "Problem: SUM\nproblem: sum\napples"), "problem: sum\napples");
}

#[test]
#[ignore = "needs Landlock"]
fn the_sandbox_key_confines_the_program() {
    let script = r#"cat "$HERE/lib/word" "$HERE/private"; echo x >"$HERE/left"; true"#;
    for (is_on, expected) in [(true, "own\n"), (false, "own\nprivate\n")] {
        let sandbox = problem(script, &format!("depends = ['lib']\nsandbox = {is_on}"));
        sandbox.write("lib/word", "own\n");
        sandbox.write("private", "private\n");
        assert_eq!(answer(&sandbox, ""), expected);
        assert_eq!(sandbox.path("left").exists(), !is_on);
    }
}

#[test]
fn its_arguments_come_from_the_config_alone() {
    let sandbox = problem(r#"printf '[%s]' "$@""#, "");
    sandbox.write("config.toml", "[problems.sum]\ncommand = ['./sum', '$HOME; *', 'sum', '.', '']");
    sandbox.write("sum $(x) --flag.in", "1 2\n");
    let ran = finish(&mut solverd(&sandbox, &["solve", "sum $(x) --flag.in"]), b"");
    assert_eq!(ran.stdout, "[$HOME; *][sum][.][]");
}

#[test]
fn it_runs_in_an_empty_folder_with_a_small_environment() {
    let sandbox = problem(r#"ls -A; [ "$HOME" -ef . ] && [ "$TMPDIR" -ef . ] && pwd; env"#, "");
    let ran = finish(solverd(&sandbox, &["solve", "--problem", "sum"]).env("TOKEN", "x"), b"");
    let mut lines = ran.stdout.lines();
    assert_contains(lines.next().unwrap(), "/tmp/solverd-");
    let mut names: Vec<_> = lines.map(|line| line.split('=').next().unwrap()).collect();
    names.retain(|name| !["PWD", "SHLVL", "_"].contains(name));
    names.sort_unstable();
    assert_eq!(names, ["HOME", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "LANG", "PATH", "TMPDIR"]);
}

#[test]
fn a_failure_shows_the_end_of_standard_error_and_no_answer() {
    let script = r"echo half; seq 100000 >&2; printf 'bad \033[2J\n' >&2; exit 7";
    let ran = solve(&problem(script, ""), "");
    ran.fails(1, "the program failed with exit code 7");
    assert_contains(&ran.stderr, "| 100000\n");
    assert_contains(&ran.stderr, r"bad \u{1b}[2J");
    assert!(ran.stderr.lines().count() < 30, "{}", ran.stderr);
}

#[test]
fn a_signal_is_named() {
    solve(&problem("kill -SEGV $$", ""), "").fails(1, "killed by signal 11 (SIGSEGV)");
}

#[test]
fn large_streams_never_deadlock() {
    let input = "0123456789abcde\n".repeat(1 << 19);
    let chatty = problem("head -c 8000000 /dev/zero >&2; cat", "");
    assert!(answer(&chatty, &input) == input);
    assert_eq!(answer(&problem("echo unread", ""), &input), "unread\n");
}

#[test]
fn a_validator_keeps_bad_input_from_the_program() {
    for (protocol, valid, invalid) in [("testlib", 0, 3), ("kattis", 42, 0)] {
        let keys = format!("validator = {{ command = ['./val'], protocol = '{protocol}' }}");
        let sandbox = problem(&format!(r#"touch "$HERE/ran"; {SUM}"#), &keys);
        let check = r#"read a b; [ -n "$b" ]"#;
        sandbox.script("val", &format!("{check} && exit {valid}; echo no b >&2; exit {invalid}"));
        let ran = solve(&sandbox, "1\n");
        ran.fails(1, "the validator refused the input");
        assert_contains(&ran.stderr, "no b");
        assert!(!sandbox.path("ran").exists());
        assert_eq!(answer(&sandbox, "problem: sum\n1 2\n"), "3\n");
    }
}

#[test]
fn no_place_for_a_scratch_folder_is_the_machines_fault() {
    let sandbox = problem(SUM, "");
    let mut command = solverd(&sandbox, &["solve", "--problem", "sum"]);
    let ran = finish(command.env("TMPDIR", sandbox.path("gone")), &vec![b'1'; 1 << 20]);
    ran.fails(3, "cannot write a scratch folder");
}

#[test]
#[ignore = "needs root"]
fn a_full_scratch_disk_is_the_machines_fault() {
    let sandbox = problem("head -c 3000000 /dev/zero >file && echo fits", "");
    for (size, code) in [("2m", 3), ("8m", 0)] {
        // The mount goes with its namespace.
        let script = format!(
            r#"mkdir -p tmp && mount -t tmpfs -o size={size} tmpfs tmp &&
            TMPDIR=tmp exec "$0" solve --config config.toml --problem sum"#
        );
        let mut command = sandbox.program("unshare");
        finish(command.args(["--mount", "sh", "-c", &script, common::BINARY]), b"").exits(code);
    }
}
