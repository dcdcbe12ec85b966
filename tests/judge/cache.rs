//! What is reused, and what is not.

use super::*;

fn reused(workdir: &Workdir, flags: &str, code: i32) -> String {
    let judgement = judge(workdir, &format!("a.sh --tests sum {flags}"), code);
    each(&judgement["solutions"][0]["tests"], "reused").join(" ")
}

#[test]
fn a_result_is_reused_only_while_all_that_decides_it_is_the_same() {
    let (none, all) = ("false false false", "true true true");
    let workdir = with_sum(&[("a.sh", RIGHT), ("check.sh", "#!/bin/sh\nexit 0")]);
    assert_eq!([reused(&workdir, "", 0), reused(&workdir, "", 0)], [none, all]);
    for flags in ["--force", "--time 3s", "--memory 99MiB", "--tolerance 0.1", "--checker check.sh"]
    {
        assert_eq!(reused(&workdir, flags, 0), none, "{flags}");
    }
    workdir.write("sum/2.out", "5\n");
    workdir.write("sum/3.in", "4 1\n");
    assert_eq!(reused(&workdir, "", 1), "true false false");
    workdir.write("a.sh", WRONG);
    assert_eq!(reused(&workdir, "", 1), none);
}

#[test]
fn a_jurys_error_and_a_time_limit_by_the_clock_are_never_reused() {
    let script = "#!/bin/sh\nread a b; [ $a = 1 ] && sleep 60; echo $a";
    let checker = "#!/bin/sh\ngrep -q 2 \"$2\" && exit 3; exit 1";
    let workdir = with_sum(&[("a.sh", script), ("check.sh", checker)]);
    let run = || reused(&workdir, "--checker check.sh --time 200ms", 1);
    assert_eq!([run(), run()], ["false false false", "false false true"]);
}

#[test]
fn a_changed_compiler_builds_again() {
    let config =
        "[languages.x]\nextensions = ['x']\ncompile = ['./compile', '{source}', '{program}']";
    let workdir = with_sum(&[("a.X", RIGHT), ("c.toml", config)]);
    workdir.script("compile", r#"cp "$1" "$2""#);
    judge(&workdir, "a.X --tests sum --config c.toml", 0);
    workdir.script("compile", r#"tr + - <"$1" >"$2""#);
    assert_eq!(verdicts(&judge(&workdir, "a.X --tests sum --config c.toml", 1)), ["a.X WA"]);
}

#[test]
fn the_cache_keeps_to_its_size_with_runs_side_by_side() {
    let workdir = with_sum(&[("c.toml", "judge.cache_size = '1 MiB'")]);
    for number in 0..12 {
        workdir.write(
            format!("class/{number}.sh"),
            format!("{RIGHT}#{number}{}", "x".repeat(200_000)),
        );
    }
    std::thread::scope(|scope| {
        for out in ["a", "b", "c"] {
            let mut command =
                command(&workdir, &format!("class --tests sum --config c.toml --out {out}"));
            scope.spawn(move || judgement(&mut command, 0));
        }
    });
    judge(&workdir, "class --tests sum --config c.toml", 0);
    let size: usize = workdir
        .files(".cache")
        .iter()
        .map(|name| workdir.read(format!(".cache/{name}")).len())
        .sum();
    assert!((200_000..=1 << 20).contains(&size), "{size}");
}

#[test]
fn a_cache_that_is_torn_or_cannot_be_made_costs_only_time() {
    let workdir = with_sum(&[("a.sh", RIGHT), ("file", "")]);
    reused(&workdir, "--workers 1", 0);
    let log = workdir.files(".cache").into_iter().find(|name| name.ends_with(".jsonl")).unwrap();
    let text = workdir.read(format!(".cache/{log}"));
    workdir.write(format!(".cache/{log}"), &text[..text.len() - 9]);
    assert_eq!(
        [reused(&workdir, "", 0), reused(&workdir, "", 0)],
        ["true true false", "true true true"]
    );
    judgement(command(&workdir, "a.sh --tests sum").env("XDG_CACHE_HOME", workdir.path("file")), 0);
}
