//! Inputs, outputs and answers that are larger than solverd's memory.

use super::*;

/// 40 MB, in 40,000 lines of one word.
fn large_text() -> String {
    format!("{}\n", "7".repeat(999)).repeat(40_000)
}

/// `solverd ARGS`, with less room for its data than one such text takes.
fn in_little_memory(workdir: &Workdir, args: &str) -> Ran {
    let script = format!(r#"ulimit -d 32000; exec "$0" {args}"#);
    finish(workdir.program("sh").args(["-c", &script, BINARY]), b"")
}

#[test]
fn they_are_judged_without_being_held() {
    let text = large_text();
    let workdir = with_sum(&[
        ("set/1.in", &text),
        ("set/1.ans", &text),
        ("class/equal.sh", "#!/bin/sh\ncat"),
        ("class/in-a-file.sh", "#!/bin/sh\ncat input.txt >output.txt"),
        ("class/spaced.sh", "#!/bin/sh\necho; cat; echo"),
        ("class/wrong.sh", "#!/bin/sh\nsed 2000s/.*/8/"),
        ("check.sh", "#!/bin/sh\ncmp $1 $2 && cmp $2 $3"),
    ]);
    let ran = in_little_memory(&workdir, "judge class --tests set --workers 1 --time 20s --json");
    let judgement = serde_json::from_str(ran.exits(1)).unwrap();
    let expected = ["equal.sh AC", "in-a-file.sh AC", "spaced.sh AC", "wrong.sh WA"];
    assert_eq!(verdicts(&judgement), expected);
    assert_contains(reason(&judgement, "wrong.sh"), "line 2000, token 2000: expected `777");

    finish(workdir.program("tar").args(["cf", "set.tar", "set"]), b"").exits(0);
    let args = "judge class/equal.sh --tests set.tar --checker check.sh --workers 1 --time 20s";
    in_little_memory(&workdir, args).exits(0);
}

#[test]
fn check_compares_them_without_holding_them() {
    let text = large_text();
    let config = "problems.echo.command = ['cat']";
    let workdir = with_sum(&[("a", &text), ("b", text.trim_end()), ("c.toml", config)]);
    in_little_memory(&workdir, "check --config c.toml --problem echo a b a").exits(0);
    in_little_memory(&workdir, "check --config c.toml --problem echo a c.toml a").exits(1);
}

#[test]
fn an_answer_that_changes_during_the_run_gives_no_verdict() {
    let answer = format!("3{}", " ".repeat(2 << 20));
    let workdir = with_sum(&[("sum/1.out", &answer), ("off.toml", "judge.sandbox = 'off'")]);
    workdir.script("a.sh", r#"echo >>"$HERE/sum/1.out"; echo 3"#);
    let judgement = judge(&workdir, "a.sh --tests sum/1.in --config off.toml", 1);
    assert_eq!(verdicts(&judgement), ["a.sh JE"]);
    assert_contains(reason(&judgement, "a.sh"), "changed while it was in use");
}

#[test]
fn a_short_output_has_nothing_of_a_longer_one_before_it() {
    let workdir = with_sum(&[("a.sh", "#!/bin/sh\ncat")]);
    for (name, words) in [(1, 1000), (2, 1), (3, 1 << 20), (4, 0), (5, 2)] {
        workdir.write(format!("set/{name}.in"), "7 ".repeat(words));
        workdir.write(format!("set/{name}.ans"), "7 ".repeat(words));
    }
    judge(&workdir, "a.sh --tests set --workers 1", 0);
}
