//! The ways to compare an output, and the jury's own failures.

use super::*;

/// The verdict, score and reason of a right solution, with this script as the checker.
fn checked_by(script: &str, protocol: &str, code: i32) -> (String, Option<f64>, String) {
    let workdir = with_sum(&[("a.sh", RIGHT), ("check.sh", &format!("#!/bin/sh\n{script}"))]);
    let judgement = judge(
        &workdir,
        &format!("a.sh --tests sum --checker check.sh --protocol {protocol}"),
        code,
    );
    let solution = &judgement["solutions"][0];
    let text = |field: &str| solution[field].as_str().unwrap_or_default().to_owned();
    (text("verdict"), solution["score"].as_f64(), text("reason"))
}

#[test]
fn a_checker_of_each_protocol_decides() {
    for (protocol, script, verdict, score, reason) in [
        ("testlib", r#"cmp "$2" "$3""#, "AC", 100.0, ""),
        ("testlib", "echo not even >&2; exit 1", "WA", 0.0, "not even"),
        ("testlib", "echo points 0.25 >&2; exit 7", "PC", 25.0, ""),
        ("testlib", "echo lost >&2; exit 3", "JE", 0.0, "the jury's checker"),
        ("kattis", r#"cmp - "$2" && exit 42"#, "AC", 100.0, ""),
        ("kattis", r#"echo too small >"$3"judgemessage.txt; exit 43"#, "WA", 0.0, "too small"),
        ("kattis", "exit 0", "JE", 0.0, "exit code 0"),
        ("cms", "echo 0.5; echo half way >&2", "PC", 50.0, "half way"),
    ] {
        let found = checked_by(script, protocol, i32::from(verdict != "AC"));
        assert_eq!((&*found.0, found.1.unwrap_or(0.0)), (verdict, score), "{script}");
        assert_contains(&found.2, reason);
    }
}

#[test]
fn a_checker_that_hangs_is_the_jurys_error_and_is_not_tried_on_each_test() {
    let workdir = with_sum(&[("a.sh", RIGHT), ("check.sh", "#!/bin/sh\nsleep 600")]);
    let judgement = judge(&workdir, "a.sh --tests sum --checker check.sh", 1);
    assert_eq!(each(&judgement["solutions"][0]["tests"], "verdict"), ["JE", "SKIP", "SKIP"]);
    assert_contains(reason(&judgement, "a.sh"), "the jury's checker went over the time limit");
}

#[test]
fn a_checker_is_compiled_with_the_headers_beside_it() {
    let checker = "#include \"lib.h\"\nint main() { return VERDICT; }";
    let workdir = with_sum(&[
        ("a.sh", WRONG),
        ("jury/check.c", checker),
        ("jury/lib.h", "#define VERDICT 0"),
    ]);
    judge(&workdir, "a.sh --tests sum --checker jury/check.c", 0);
    workdir.write("jury/lib.h", "");
    let judgement = judge(&workdir, "a.sh --tests sum --checker jury/check.c", 1);
    assert_eq!(verdicts(&judgement), ["a.sh JE"]);
    assert_contains(&judgement["problems"][0]["findings"].to_string(), "VERDICT");
}

#[test]
fn the_configs_checker_is_used_and_a_change_to_it_is_seen() {
    let config = "[problems.sum]\ntests = 'sum'\nchecker = { command = ['sh', 'check.sh'], protocol = 'testlib' }";
    let workdir = with_sum(&[("sum.sh", WRONG), ("c.toml", config), ("check.sh", "exit 0")]);
    judge(&workdir, "sum.sh --config c.toml", 0);
    workdir.write("check.sh", "exit 1");
    judge(&workdir, "sum.sh --config c.toml", 1);
}

#[test]
fn numbers_may_be_equal_within_a_tolerance() {
    let workdir = with_sum(&[("a.sh", "#!/bin/sh\nread a b; echo $((a + b)).0000001")]);
    judge(&workdir, "a.sh --tests sum", 1);
    judge(&workdir, "a.sh --tests sum --tolerance 1e-6", 0);
    judge(&workdir, "a.sh --tests sum --tolerance 1e-9", 1);
}
