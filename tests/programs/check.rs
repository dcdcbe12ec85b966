//! `check` for a problem of the config.

use super::*;

/// Runs `check` with `files`, where `in` holds `1 2` and `out` holds `output`.
fn check(workdir: &Workdir, output: &str, files: &str) -> Ran {
    workdir.write("in", "problem: sum\n1 2\n");
    workdir.write("out", output);
    workdir.write("feedback/empty", "");
    let args: Vec<_> = ["check", "--problem", "Sum"].into_iter().chain(files.split(' ')).collect();
    finish(&mut solverd(workdir, &args), output.as_bytes())
}

#[test]
fn tokens_are_compared_as_the_config_and_the_call_say() {
    let workdir = problem(SUM, "tolerance = 0.01");
    workdir.write("ans", b"\xff\xfe3\0 \0Y\0");
    check(&workdir, "3.01 Y", "in out ans").exits(0);
    check(&workdir, "3.1 Y", "in out ans").fails(1, "token 1: expected `3`, found `3.1`");
    check(&workdir, "3.1 y", "in out ans --tolerance 0.1 --ignore-case").exits(0);
    let kattis = "--protocol kattis in ans feedback/";
    check(&workdir, "3.1 Y", kattis).exits(43);
    check(&workdir, "3.1 Y", &format!("{kattis} --any float_tolerance 0.2")).exits(42);
}

#[test]
fn the_program_gives_the_answer_that_the_call_lacks() {
    let workdir = problem(SUM, "");
    check(&workdir, "3\n", "in out").exits(0);
    check(&workdir, "4\n", "in out").fails(1, "expected `3`, found `4`");
    workdir.script("sum", "exit 1");
    check(&workdir, "3\n", "in out").fails(3, "the program failed with exit code 1");
    workdir.write("config.toml", "problems.sum.tests = 'feedback'");
    check(&workdir, "3\n", "in out").fails(3, "no answer was given");
    workdir.write("config.toml", "problems.sum.package = 'feedback'");
    check(&workdir, "3\n", "in out out").fails(3, "solverd judge");
}

#[test]
fn a_checker_of_one_protocol_is_heard_in_any_other() {
    let workdir = problem(SUM, "checker = { command = ['./check'], protocol = 'cms' }");
    workdir.script("check", r#"cat "$3"; echo "for $(cat "$1")" >&2"#);
    check(&workdir, "1", "in out").exits(0);
    check(&workdir, "0", "in out").fails(1, "wrong answer for 1 2\n");
    check(&workdir, "0.25", "in out").fails(7, "points 0.25 for 1 2\n");
    check(&workdir, "lots", "in out").fails(3, "the checker printed `lots`");
    check(&workdir, "0.25", "--protocol kattis in feedback/empty feedback").exits(42);
    assert_eq!(workdir.read("feedback/score_multiplier.txt"), "0.25\n");
}
