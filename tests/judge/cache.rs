//! What is reused, and what is not.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::*;

fn reused(workdir: &Workdir, flags: &str, code: i32) -> String {
    let judgement = judge(workdir, &format!("a.sh --tests sum {flags}"), code);
    each(&judgement["solutions"][0]["tests"], "reused").join(" ")
}

#[test]
fn a_result_is_reused_only_while_all_that_decides_it_is_the_same() {
    let (none, all) = ("false false false", "true true true");
    let workdir = with_sum(&[("a.sh", RIGHT), ("check.sh", "#!/bin/sh\ncmp $2 $3")]);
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
    let run = || reused(&workdir, "--checker check.sh --protocol testlib --time 200ms", 1);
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
fn many_small_runs_fill_the_cache_only_to_its_size() {
    let workdir = with_sum(&[("c.toml", "judge.cache_size = '200 KiB'")]);
    for number in 0..20 {
        workdir.write("a.sh", format!("{RIGHT}#{number}"));
        judge(&workdir, "a.sh --tests sum/1.in --config c.toml", 0);
        let entries = walkdir::WalkDir::new(workdir.path(".cache/solverd/v2")).min_depth(1);
        let size: u64 = entries
            .into_iter()
            .map(|file| file.unwrap().path().metadata().unwrap().blocks() * 512)
            .sum();
        assert!((1..=200 << 10).contains(&size), "{size} after {number}");
    }
}

#[test]
fn the_entries_are_measured_only_if_their_tally_is_missing_or_over_the_limit() {
    let workdir = with_sum(&[("c.toml", "judge.cache_size = '1 MiB'")]);
    let (tally, mut runs) = (workdir.path(".cache/solverd/tally"), 0..);
    // It is larger than the cache, so it stays only as long as no run looks at it.
    let mut is_uncounted_entry_kept = || {
        let entry = workdir.write(".cache/solverd/v2/uncounted", vec![1; 2 << 20]);
        workdir.write("a.sh", format!("{RIGHT}#{:?}", runs.next()));
        judge(&workdir, "a.sh --tests sum --config c.toml", 0);
        entry.exists()
    };
    assert_eq!([is_uncounted_entry_kept(), is_uncounted_entry_kept()], [false, true]);
    fs::write(&tally, [0; 256]).unwrap();
    assert_eq!([is_uncounted_entry_kept(), is_uncounted_entry_kept()], [false, true]);
}

#[test]
fn a_cache_that_is_torn_or_cannot_be_made_costs_only_time() {
    let workdir = with_sum(&[("a.sh", RIGHT), ("file", "")]);
    reused(&workdir, "--workers 1", 0);
    let logs = workdir.files(".cache").into_iter().filter(|name| name.ends_with(".jsonl"));
    let mut logs = logs.map(|log| (workdir.read(format!(".cache/{log}")), log));
    let (text, log) = logs.find(|(text, _)| text.contains("verdict")).unwrap();
    workdir.write(format!(".cache/{log}"), &text[..text.len() - 9]);
    assert_eq!(
        [reused(&workdir, "", 0), reused(&workdir, "", 0)],
        ["true true false", "true true true"]
    );
    judgement(command(&workdir, "a.sh --tests sum").env("XDG_CACHE_HOME", workdir.path("file")), 0);
}

const RIGHT_IN_C: &str = r#"#include <stdio.h>
int main() { int a, b; scanf("%d %d", &a, &b); printf("%d\n", a + b); }"#;

#[test]
fn a_damaged_program_is_built_again() {
    let damages: [fn(&std::path::Path); 5] = [
        |_| (),
        |file| fs::write(file, "").unwrap(),
        |file| fs::remove_file(file).unwrap(),
        |file| fs::write(file, "\0".repeat(fs::read(file).unwrap().len())).unwrap(),
        |file| fs::set_permissions(file, PermissionsExt::from_mode(0o600)).unwrap(),
    ];
    let workdir = with_sum(&[
        ("class/a.c", RIGHT_IN_C),
        ("class/b.sh", WRONG),
        ("check.sh", "#!/bin/sh\ncmp $2 $3"),
    ]);
    // Each round has another time limit, so that no result is reused.
    for (seconds, damage) in (2..).zip(damages) {
        let files = workdir.files(".cache").into_iter().filter(|name| name.contains("/files/"));
        files.for_each(|name| damage(&workdir.path(".cache").join(name)));
        let args = format!("class --tests sum --checker check.sh --time {seconds}s");
        assert_eq!(verdicts(&judge(&workdir, &args, 1)), ["a.c AC", "b.sh WA"]);
    }
}

#[test]
fn a_cache_that_is_deleted_during_a_run_changes_no_verdict() {
    // The config's checker runs outside the sandbox, between any two tests.
    let config =
        "[problems.sum]\ntests = 'sum'\nchecker = { command = ['./check'], protocol = 'testlib' }";
    let workdir = with_sum(&[("sum.c", RIGHT_IN_C), ("c.toml", config)]);
    workdir.script("check", r#"rm -rf "$HERE/.cache" && cmp "$2" "$3""#);
    judge(&workdir, "sum.c --config c.toml --workers 1", 0);
}

/// A language whose compiler puts the file `prelude` before each source.
fn with_prelude() -> Workdir {
    let config = "judge.sandbox = 'off'
        languages.x = { extensions = ['x'], compile = ['./compile', '{source}', '{program}'] }";
    let workdir = with_sum(&[("a.x", "echo $((a + b))"), ("c.toml", config)]);
    workdir.script("compile", r#"cat "$HERE/prelude" "$1" >"$2""#);
    workdir
}

#[test]
fn a_compile_error_does_not_outlive_its_cause() {
    let workdir = with_prelude();
    assert_eq!(verdicts(&judge(&workdir, "a.x --tests sum --config c.toml", 1)), ["a.x CE"]);
    workdir.write("prelude", "#!/bin/sh\nread a b\n");
    judge(&workdir, "a.x --tests sum --config c.toml", 0);
}

#[test]
fn force_builds_again_and_later_runs_get_what_it_built() {
    let workdir = with_prelude();
    let run = |flags: &str, code| {
        judge(&workdir, &format!("a.x --tests sum --config c.toml {flags}"), code)
    };
    workdir.write("prelude", "#!/bin/sh\n");
    run("", 1);
    workdir.write("prelude", "#!/bin/sh\nread a b\n");
    run("--time 3s", 1);
    run("--force", 0);
    run("", 0);
    run("--time 4s", 0);
}

#[test]
fn a_compiler_that_builds_nothing_is_the_machines_fault_and_costs_only_its_rows() {
    let workdir = with_sum(&[("class/a.c", RIGHT_IN_C), ("class/b.sh", RIGHT), ("bin/.keep", "")]);
    workdir.script("bin/gcc", "echo 'cannot execute cc1' >&2; exit 1");
    let path = format!("{}:/usr/bin:/bin", workdir.path("bin").display());
    let judgement = judgement(command(&workdir, "class --tests sum").env("PATH", path), 3);
    assert_eq!(verdicts(&judgement), ["a.c SKIP", "b.sh AC"]);
    assert_contains(reason(&judgement, "a.c"), "cannot execute cc1");
}

#[test]
fn a_program_is_linked_without_ptrace_and_without_a_cache() {
    let workdir = with_sum(&[("a.c", RIGHT_IN_C), ("file", "")]);
    let mut command = command(&workdir, "a.c --tests sum");
    command
        .env("XDG_CACHE_HOME", workdir.path("file"))
        .env("FAILPOINTS", "sandbox-no-ptrace=return");
    assert!(!judgement(&mut command, 0)["sandbox"].to_string().contains("ptrace"));
}

#[test]
#[ignore = "needs root"]
fn a_cache_of_another_users_is_left_alone() {
    let workdir = with_sum(&[("a.sh", RIGHT), ("b.sh", &format!("{RIGHT}#"))]);
    judge(&workdir, "a.sh --tests sum", 0);
    finish(workdir.program("chown").args(["-R", "65534", ".cache"]), b"").exits(0);
    let before = workdir.files(".cache");
    judge(&workdir, "a.sh b.sh --tests sum --time 3s", 0);
    assert_eq!(workdir.files(".cache"), before);
}

#[test]
#[ignore = "needs Python"]
fn a_cached_crash_names_each_authors_own_file() {
    let workdir = with_sum(&[("class/anna.py", "1 / 0"), ("class/ben.py", "1 / 0")]);
    let judgement = judge(&workdir, "class --tests sum --workers 1", 1);
    assert_contains(reason(&judgement, "anna.py"), "anna.py");
    assert_contains(reason(&judgement, "ben.py"), "ben.py");
}

#[test]
fn nothing_is_cached_of_a_checker_that_is_edited_during_a_run() {
    let config = "problems.sum.checker = { command = ['./check'], protocol = 'testlib' }";
    let workdir = with_sum(&[("a.sh", RIGHT), ("c.toml", config), ("edit", "")]);
    let check = r#"cd "$HERE"; [ -e edit ] || exit 0; rm edit; echo >>check; exit 1"#;
    let args = "a.sh --tests sum --config c.toml --workers 1";
    workdir.script("check", check);
    assert_contains(reason(&judge(&workdir, args, 1), "a.sh"), "the checker changed");
    workdir.script("check", check);
    judge(&workdir, args, 0);
}

/// The first test fails only once the second has begun, and that one would sleep for an hour.
#[test]
fn a_run_that_a_failure_has_made_needless_is_ended_and_leaves_no_result() {
    let interactor = "#!/bin/sh\ncat \"$1\"; read reply; echo $reply >\"$2\"";
    for wiring in ["", "--interactor talk.sh"] {
        let workdir = with_sum(&[("c.toml", "judge.sandbox = 'off'"), ("talk.sh", interactor)]);
        let [begun, awake] =
            ["begun", "awake"].map(|name| workdir.path(name).display().to_string());
        let script = format!(
            "#!/bin/sh\nread a b\n\
             [ $a = 1 ] && until [ -e {begun} ]; do sleep 0.01; done && exit 1\n\
             touch {begun}; [ -e {awake} ] || sleep 3600; echo $((a + b))"
        );
        workdir.write("a.sh", script);
        let flags = format!("--config c.toml --workers 2 --time 1h {wiring}");
        let judgement = judge(&workdir, &format!("a.sh --tests sum {flags} --first-failure"), 1);
        assert_eq!(verdicts(&judgement), ["a.sh RTE"]);
        workdir.write("awake", "");
        assert_eq!(reused(&workdir, &flags, 1), "true false false");
    }
}
