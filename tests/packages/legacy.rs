//! The legacy Kattis format.

use super::*;

#[test]
fn each_solution_gets_what_its_folder_says() {
    let setter = Setter::with_tests("name: Sum\n");
    setter.script("submissions/wrong_answer/small.sh", ADD_SMALL);
    setter.script("submissions/run_time_error/crash.sh", "exit 3");
    setter.script("submissions/time_limit_exceeded/spin.sh", SPIN);
    let before = setter.0.files("sum");
    let report = setter.verify();
    report.holds().gives("accepted/add.sh", "AC", 100.0).gives("wrong_answer/small.sh", "WA", 0.0);
    report.gives("run_time_error/crash.sh", "RTE", 0.0);
    report.gives("time_limit_exceeded/spin.sh", "TLE", 0.0);
    assert_eq!(report.problem()["time_limit_seconds"], 1.0);
    assert_eq!(report.verdicts("run_time_error/crash.sh", "tests"), "RTE SKIP SKIP");
    let wrong = report.solution("wrong_answer/small.sh");
    assert_eq!((&wrong["expected"], &wrong["as_expected"]), (&"wrong_answer".into(), &true.into()));
    assert_eq!(setter.0.files("sum"), before);
}

#[test]
fn the_default_checker_takes_the_packages_flags_and_then_the_groups() {
    let setter = Setter::with_tests("validator_flags: float_absolute_tolerance 0.5\n");
    setter.test("secret/strict/1", 5, 6);
    setter
        .file("data/secret/strict/testdata.yaml", "output_validator_flags: space_change_sensitive");
    setter.script("submissions/accepted/near.sh", "read a b; echo $((a + b)).25");
    setter.script("submissions/wrong_answer/spaced.sh", r#"read a b; echo " $((a + b))""#);
    assert_eq!(setter.verify().holds().verdicts("wrong_answer/spaced.sh", "tests"), "AC AC AC WA");
}

#[test]
fn a_checker_may_be_a_folder_with_a_build_script() {
    let setter = Setter::with_tests("validation: custom\nvalidator_flags: plus\n");
    setter.script("output_validators/check/build", "cp check.txt run; chmod +x run");
    let check = r#"read got; [ "${got#$4}" = "$(cat $2)" ] && exit 42
        echo "that is no sum" > "$3judgemessage.txt"; exit 43"#;
    setter.script("output_validators/check/check.txt", check);
    setter.script("submissions/accepted/plus.sh", "read a b; echo plus$((a + b))");
    setter.script("submissions/wrong_answer/small.sh", ADD_SMALL);
    let report = setter.verify();
    let reason = report.holds().solution("wrong_answer/small.sh")["reason"].as_str().unwrap();
    assert_contains(reason, "that is no sum");
}

/// Two groups worth 30 and 70, of which the second links to the tests of the first.
fn scored() -> Setter {
    let setter = Setter::kattis("type: scoring\n");
    setter.file(
        "data/testdata.yaml",
        "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample",
    );
    setter.file("data/secret/testdata.yaml", "grader_flags: first_error accept_if_any_accepted");
    setter.file("data/sample/testdata.yaml", "grader_flags: sum");
    for (group, points) in [("1", 30), ("2", 70)] {
        let settings = format!("on_reject: break\naccept_score: {points}\ngrader_flags: min");
        setter.file(&format!("data/secret/{group}/testdata.yaml"), &settings);
    }
    setter.test("secret/1/a", 3, 4).test("secret/2/b", 50, 60).test("secret/2/c", 5, 5);
    setter.link("data/secret/2/a.in", "../1/a.in").link("data/secret/2/a.ans", "../1/a.ans");
    setter.script("submissions/partially_accepted/small.sh", ADD_SMALL);
    setter
}

#[test]
fn groups_are_scored_by_the_default_grader() {
    let report = scored().verify();
    report.holds().gives("accepted/add.sh", "AC", 100.0);
    report.gives("partially_accepted/small.sh", "AC", 30.0);
    assert_eq!(report.verdicts("partially_accepted/small.sh", "tests"), "AC AC AC WA SKIP");
}

#[test]
fn a_score_that_does_not_fit_the_folder_or_the_range_is_found() {
    let setter = scored();
    setter.script("submissions/accepted/small.sh", ADD_SMALL);
    setter.script("submissions/partially_accepted/add.sh", ADD);
    setter.file("data/sample/testdata.yaml", "range: 0 0\ngrader_flags: sum");
    setter.verify().finds(&[
        "error submissions/accepted/small.sh: scores 30 of 100",
        "error submissions/partially_accepted/add.sh: gets full marks",
        "error data/sample: ",
    ]);
}

#[test]
fn a_custom_grader_gets_the_checkers_scores() {
    let setter = Setter::with_tests("type: scoring\nvalidation: custom score\n");
    setter.file("data/testdata.yaml", "on_reject: continue\ngrader_flags: ignore_sample");
    setter.file("data/sample/testdata.yaml", "grader_flags: sum");
    setter.file("data/secret/testdata.yaml", "grading: custom\ngrader_flags: 2");
    let check = r#"[ "$(cat)" = "$(cat $2)" ] || exit 43; cp $2 $3score.txt; exit 42"#;
    setter.script("output_validators/check.sh", check);
    let grade = r#"sum=0; while read verdict score; do sum=$((sum + ${score%.*})); done
        echo AC $((sum * $1))"#;
    setter.script("graders/grade.sh", grade);
    setter.script("submissions/partially_accepted/small.sh", ADD_SMALL);
    let report = setter.verify();
    report.holds().gives("accepted/add.sh", "AC", 234.0);
    report.gives("partially_accepted/small.sh", "AC", 14.0);
}

#[test]
fn each_group_has_its_own_flags_for_the_validator() {
    let setter = Setter::with_tests("");
    let validator = format!("{IS_VALID} && [ $a -le ${{1:-99}} ] && exit 42; echo too large >&2");
    setter.script("input_validators/valid.sh", &validator);
    setter.test("secret/small/1", 9, 0).test("secret/small/2", 10, 0);
    setter.file("data/secret/small/testdata.yaml", "input_validator_flags: 9\ncolour: red\n");
    let report = setter.verify();
    report.finds(&[
        "error data/secret/small/2.in: is rejected by input_validators/valid.sh",
        "warning data/secret/small/testdata.yaml: the key `colour` is unknown",
    ]);
    assert_contains(&report.findings().concat(), "too large");
}

#[test]
fn a_source_may_allow_several_verdicts() {
    let setter = Setter::with_tests("");
    let either = "# @EXPECTED_RESULTS@: WRONG-ANSWER, RUN-ERROR\nexit 1";
    setter.script("submissions/wrong_answer/either.sh", either);
    setter.verify().holds().gives("wrong_answer/either.sh", "RTE", 0.0);
}

#[test]
fn an_inherited_ignore_sample_is_an_error_and_hides_no_test() {
    let setter = Setter::with_tests("");
    setter.file("data/testdata.yaml", "on_reject: continue\ngrader_flags: ignore_sample");
    setter.test("secret/3", 5, 5).script("submissions/wrong_answer/small.sh", ADD_SMALL);
    let report = setter.verify();
    report.finds(&["error data/testdata.yaml: `ignore_sample` is for data/ alone"]);
    report.gives("wrong_answer/small.sh", "WA", 0.0);
}
