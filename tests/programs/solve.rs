//! What a program is given, and what becomes of its result.

use super::*;

#[test]
fn a_program_is_chosen_like_a_built_in_problem() {
    let workdir = problem(SUM, "[[rules]]\nglob = 'week1/*'\nproblem = 'sum'");
    assert_eq!(answer(&workdir, "1 2\n"), "3\n");
    for (name, input) in
        [("a.in", "# problem: sum\n1 2\n"), ("week1/a.in", "1 2\n"), ("Sum-01.in", "1 2\n")]
    {
        workdir.write(name, input);
        let ran = finish(&mut solverd(&workdir, &["solve", name]), b"");
        assert_eq!(ran.stdout, "3\n", "{name}: {ran:?}");
    }
}

#[test]
fn it_gets_the_bytes_as_they_are_less_the_header() {
    let workdir = problem(r#"cat >"$HERE/got""#, "");
    let body = b"# a comment\r\n\xff\x00 0,5\r\nproblem: keys";
    answer(&workdir, [b"problem: sum\r\n", &body[..]].concat());
    assert_eq!(fs::read(workdir.path("got")).unwrap(), body);
    answer(&workdir, "");
    assert_eq!(workdir.read("got"), "");
}

#[test]
fn a_line_that_names_no_problem_is_data() {
    let keys = "validator = { command = ['grep', '-q', 'apples'], protocol = 'testlib' }";
    let workdir = problem("cat", keys);
    assert_eq!(answer(&workdir, "problem: 3 apples\n4\n"), "problem: 3 apples\n4\n");
    assert_eq!(answer(&workdir, "Problem: SUM\nproblem: sum\napples"), "problem: sum\napples");
}

#[test]
#[ignore = "needs Landlock"]
fn the_sandbox_key_confines_the_program() {
    let script = r#"cat "$HERE/lib/word" "$HERE/private"; echo x >"$HERE/left"; true"#;
    for (is_on, expected) in [(true, "own\n"), (false, "own\nprivate\n")] {
        let workdir = problem(script, &format!("depends = ['lib']\nsandbox = {is_on}"));
        workdir.write("lib/word", "own\n");
        workdir.write("private", "private\n");
        assert_eq!(answer(&workdir, ""), expected);
        assert_eq!(workdir.path("left").exists(), !is_on);
    }
}

#[test]
fn solving_makes_no_cache() {
    let workdir = problem(SUM, "");
    for (name, input) in [("sum", "1 2\n"), ("clubs", "1\n0\n")] {
        let mut command = solverd(&workdir, &["solve", "--problem", name]);
        finish(command.env("XDG_CACHE_HOME", workdir.path("unused")), input.as_bytes()).exits(0);
    }
    assert!(!workdir.path("unused").exists());
}

#[test]
fn its_arguments_come_from_the_config_alone() {
    let workdir = problem(r#"printf '[%s]' "$@""#, "");
    workdir.write("config.toml", "[problems.sum]\ncommand = ['./sum', '$HOME; *', 'sum', '.', '']");
    workdir.write("sum $(x) --flag.in", "1 2\n");
    let ran = finish(&mut solverd(&workdir, &["solve", "sum $(x) --flag.in"]), b"");
    assert_eq!(ran.stdout, "[$HOME; *][sum][.][]");
}

#[test]
fn it_runs_in_an_empty_folder_with_a_small_environment() {
    let workdir = problem(r#"ls -A; [ "$HOME" -ef . ] && [ "$TMPDIR" -ef . ] && pwd; env"#, "");
    let ran = finish(solverd(&workdir, &["solve", "--problem", "sum"]).env("TOKEN", "x"), b"");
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
        let workdir = problem(&format!(r#"touch "$HERE/ran"; {SUM}"#), &keys);
        let check = r#"read a b; [ -n "$b" ]"#;
        workdir.script("val", &format!("{check} && exit {valid}; echo no b >&2; exit {invalid}"));
        let ran = solve(&workdir, "1\n");
        ran.fails(1, "the validator refused the input");
        assert_contains(&ran.stderr, "no b");
        assert!(!workdir.path("ran").exists());
        assert_eq!(answer(&workdir, "problem: sum\n1 2\n"), "3\n");
    }
}

#[test]
fn no_place_for_a_scratch_folder_is_the_machines_fault() {
    let workdir = problem(SUM, "");
    let mut command = solverd(&workdir, &["solve", "--problem", "sum"]);
    let ran = finish(command.env("TMPDIR", workdir.path("gone")), &vec![b'1'; 1 << 20]);
    ran.fails(3, "cannot write a scratch folder");
}

#[test]
#[ignore = "needs root"]
fn a_full_scratch_disk_is_the_machines_fault() {
    let workdir = problem("head -c 3000000 /dev/zero >file && echo fits", "");
    for (size, code) in [("2m", 3), ("8m", 0)] {
        // The mount goes with its namespace.
        let script = format!(
            r#"mkdir -p tmp && mount -t tmpfs -o size={size} tmpfs tmp &&
            TMPDIR=tmp exec "$0" solve --config config.toml --problem sum"#
        );
        let mut command = workdir.program("unshare");
        finish(command.args(["--mount", "sh", "-c", &script, common::BINARY]), b"").exits(code);
    }
}
