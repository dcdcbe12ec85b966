//! What is reused, and what is not.

use super::*;

fn reused(sandbox: &Sandbox, flags: &str, code: i32) -> String {
    let judgement = judge(sandbox, &format!("a.sh --tests sum {flags}"), code);
    each(&judgement["solutions"][0]["tests"], "reused").join(" ")
}

#[test]
fn a_result_is_reused_only_while_all_that_decides_it_is_the_same() {
    let (none, all) = ("false false false", "true true true");
    let sandbox = with_sum(&[("a.sh", RIGHT), ("check.sh", "#!/bin/sh\nexit 0")]);
    assert_eq!([reused(&sandbox, "", 0), reused(&sandbox, "", 0)], [none, all]);
    for flags in ["--force", "--time 3s", "--memory 99MiB", "--tolerance 0.1", "--checker check.sh"]
    {
        assert_eq!(reused(&sandbox, flags, 0), none, "{flags}");
    }
    sandbox.write("sum/2.out", "5\n");
    sandbox.write("sum/3.in", "4 1\n");
    assert_eq!(reused(&sandbox, "", 1), "true false false");
    sandbox.write("a.sh", WRONG);
    assert_eq!(reused(&sandbox, "", 1), none);
}

#[test]
fn a_jurys_error_and_a_time_limit_by_the_clock_are_never_reused() {
    let script = "#!/bin/sh\nread a b; [ $a = 1 ] && sleep 60; echo $a";
    let checker = "#!/bin/sh\ngrep -q 2 \"$2\" && exit 3; exit 1";
    let sandbox = with_sum(&[("a.sh", script), ("check.sh", checker)]);
    let run = || reused(&sandbox, "--checker check.sh --time 200ms", 1);
    assert_eq!([run(), run()], ["false false false", "false false true"]);
}

#[test]
fn a_changed_compiler_builds_again() {
    let config =
        "[languages.x]\nextensions = ['x']\ncompile = ['./compile', '{source}', '{program}']";
    let sandbox = with_sum(&[("a.X", RIGHT), ("c.toml", config)]);
    sandbox.script("compile", r#"cp "$1" "$2""#);
    judge(&sandbox, "a.X --tests sum --config c.toml", 0);
    sandbox.script("compile", r#"tr + - <"$1" >"$2""#);
    assert_eq!(verdicts(&judge(&sandbox, "a.X --tests sum --config c.toml", 1)), ["a.X WA"]);
}

#[test]
fn the_cache_keeps_to_its_size_with_runs_side_by_side() {
    let sandbox = with_sum(&[("c.toml", "judge.cache_size = '1 MiB'")]);
    for number in 0..12 {
        sandbox.write(
            format!("class/{number}.sh"),
            format!("{RIGHT}#{number}{}", "x".repeat(200_000)),
        );
    }
    std::thread::scope(|scope| {
        for out in ["a", "b", "c"] {
            let mut command =
                command(&sandbox, &format!("class --tests sum --config c.toml --out {out}"));
            scope.spawn(move || judgement(&mut command, 0));
        }
    });
    judge(&sandbox, "class --tests sum --config c.toml", 0);
    let size: usize = sandbox
        .files(".cache")
        .iter()
        .map(|name| sandbox.read(format!(".cache/{name}")).len())
        .sum();
    assert!((200_000..=1 << 20).contains(&size), "{size}");
}

#[test]
fn a_cache_that_is_torn_or_cannot_be_made_costs_only_time() {
    let sandbox = with_sum(&[("a.sh", RIGHT), ("file", "")]);
    reused(&sandbox, "--workers 1", 0);
    let log = sandbox.files(".cache").into_iter().find(|name| name.ends_with(".jsonl")).unwrap();
    let text = sandbox.read(format!(".cache/{log}"));
    sandbox.write(format!(".cache/{log}"), &text[..text.len() - 9]);
    assert_eq!(
        [reused(&sandbox, "", 0), reused(&sandbox, "", 0)],
        ["true true false", "true true true"]
    );
    judgement(command(&sandbox, "a.sh --tests sum").env("XDG_CACHE_HOME", sandbox.path("file")), 0);
}
