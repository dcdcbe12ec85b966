//! The Kattis format of 2025-09, and its drafts.

use super::*;

const FIXED_TIME: &str = "limits: {time_limit: 5}\n";

fn scored() -> Setter {
    let setter = Setter::kattis(&format!("{CURRENT}{FIXED_TIME}type: scoring\n"));
    setter.file("data/secret/1/test_group.yaml", "max_score: 20");
    setter.file("data/secret/2/test_group.yaml", "max_score: 30\nscore_aggregation: sum");
    setter.file("data/secret/3/test_group.yaml", "max_score: 50\nrequire_pass: secret/1");
    setter.test("secret/1/a", 2, 2).test("secret/1/b", 20, 2);
    setter.test("secret/2/a", 30, 3).test("secret/2/more/b", 3, 3).test("secret/3/a", 4, 4);
    setter.script("submissions/wrong_answer/small.sh", ADD_SMALL);
    setter
}

#[test]
fn groups_have_points_and_requirements() {
    let report = scored().verify();
    report.holds().gives("accepted/add.sh", "AC", 100.0).gives("wrong_answer/small.sh", "WA", 15.0);
    assert_eq!(report.verdicts("wrong_answer/small.sh", "tests"), "AC AC WA WA AC SKIP");
}

#[test]
fn a_checker_may_give_a_share_of_a_tests_points() {
    let setter = Setter::with_tests(&format!("{CURRENT}{FIXED_TIME}type: scoring\n"));
    let check = r#"read got; [ "$got" = "$(cat $2)" ] && exit 42; [ "$got" = 0 ] || exit 43
        echo 0.5 > $3score_multiplier.txt; exit 42"#;
    setter.script("output_validator/run", check).script("submissions/half/small.sh", ADD_SMALL);
    setter.file("submissions/submissions.yaml", "half:\n  score: [70, 80]\n");
    setter.verify().holds().gives("half/small.sh", "AC", 75.0);
}

#[test]
fn submissions_yaml_is_held_test_by_test() {
    let setter = scored();
    let right = "'*/{small,other}.sh':\n  score: 15\n  sample: {permitted: [AC]}\n  \
                 secret/2: {score: 15, required: [WA]}\n  secret/*/b: {required: [WA]}\n";
    setter.file("submissions/submissions.yaml", right).verify().holds();

    let wrong = "wrong_answer/small.sh:\n  score: [20, 30]\n  message: overflow\n  \
                 secret/2: {permitted: [AC]}\n  sample: {required: [WA]}\n";
    let report = setter.file("submissions/submissions.yaml", wrong).verify();
    report.finds(&[
        "error submissions/wrong_answer/small.sh: scores 15, but submissions.yaml says 20 to 30",
        "error submissions/wrong_answer/small.sh: never makes the checker say `overflow`",
        "error submissions/wrong_answer/small.sh: gets WA on secret/2/a",
        "error submissions/wrong_answer/small.sh: gets WA on no test of sample",
    ]);
    assert_eq!(report.solution("wrong_answer/small.sh")["as_expected"], false);
}

#[test]
fn a_wrong_solution_must_not_crash_on_a_later_test_unless_its_folder_is_redefined() {
    let setter = Setter::with_tests(&format!("{CURRENT}{FIXED_TIME}"));
    setter.script("submissions/wrong_answer/both.sh", "read a b; [ $a -lt 10 ]");
    setter.verify().finds(&["error submissions/wrong_answer/both.sh: gets RTE on secret/2"]);
    setter.file("submissions/submissions.yaml", "wrong_answer:\n  permitted: [AC, WA, RTE]\n");
    setter.verify().holds();
}

#[test]
fn a_test_has_its_own_arguments_and_files() {
    let setter = Setter::with_tests(&format!("{CURRENT}{FIXED_TIME}"));
    setter.file("data/secret/test_group.yaml", "args: [0]").file("data/sample/1.yaml", "args: [0]");
    setter.file("data/secret/2.yaml", "args: [1000]").file("data/secret/2.ans", "1115\n");
    setter
        .file("data/secret/2.files/input.txt", "5\n")
        .file("data/secret/2.files/output.txt", "0\n");
    let add = "read a b; echo $((a + b + $1 + $(grep -x 5 input.txt || echo 0)))";
    setter.script("submissions/accepted/add.sh", add).verify().holds();
}

#[test]
fn included_code_and_constants_reach_the_programs() {
    let constants = "constants:\n  zero: 0\n  most: {value: 99, tex: ninety-nine}\n";
    let setter = Setter::with_tests(&format!("{CURRENT}{FIXED_TIME}{constants}"));
    let validator = format!("{IS_VALID} && [ $a -le {{{{most.value}}}} ] && exit 42");
    setter.script("input_validators/valid.sh", &validator);
    setter.file("include/default/library", "add() { echo $(($1 + $2 + {{zero}})); }\n");
    setter.script("submissions/accepted/uses.sh", ". ./library; read a b; add $a $b");
    setter.verify().holds();
}

#[test]
fn the_time_limit_is_a_multiple_of_the_resolution() {
    let setter = Setter::with_tests(&format!("{CURRENT}limits: {{time_resolution: 2.5}}\n"));
    assert_eq!(setter.verify().holds().problem()["time_limit_seconds"], 2.5);
    setter.0.script("add.sh", ADD);
    let judged = setter.report(&["judge", "add.sh", "--tests", "sum"]);
    assert_eq!(judged.gives("add.sh", "AC", 100.0).problem()["time_limit_seconds"], 2.5);
}

#[test]
fn a_draft_shares_the_points_that_no_group_claims() {
    let setter = Setter::kattis("problem_format_version: 2023-07-draft\ntype: [scoring]\n");
    setter.file("data/secret/1/testdata.yaml", "scoring: {score: 40, aggregation: min}");
    setter.test("secret/1/a", 2, 2).test("secret/2/a", 3, 3).test("secret/3/a", 40, 4);
    setter.script("submissions/wrong_answer/small.sh", ADD_SMALL);
    setter.verify().holds().gives("wrong_answer/small.sh", "WA", 70.0);
}

#[test]
fn an_interactor_talks_with_each_solution() {
    let setter = Setter::with_tests(&format!("{CURRENT}{FIXED_TIME}type: interactive\n"));
    let talk = r#"cat $1; read got; [ "$got" = "$(cat $2)" ] && exit 42; exit 43"#;
    setter.script("output_validator/talk.sh", talk);
    setter.script("submissions/wrong_answer/small.sh", ADD_SMALL);
    assert_eq!(setter.verify().holds().verdicts("wrong_answer/small.sh", "tests"), "AC AC WA");
}

#[test]
fn a_second_pass_starts_afresh_on_the_checkers_input() {
    let setter = Setter::with_tests(&format!("{CURRENT}{FIXED_TIME}type: multi-pass\n"));
    let check = r#"read a b < $1; read got; [ "$got" = $((a + b)) ] || exit 43
        [ -e $3seen ] || { touch $3seen; echo "$got 1000" > $3nextpass.in; }; exit 42"#;
    setter.script("output_validator/check.sh", check);
    let forgets = format!("[ -e note ] && exit 1; touch note; {ADD}");
    setter.script("submissions/accepted/forgets.sh", &forgets);
    let first_only = "read a b; [ $b = 1000 ] && echo 0 || echo $((a + b))";
    setter.script("submissions/wrong_answer/first.sh", first_only);
    setter.verify().holds();
}

/// The text for an author whose solution prints a wrong number, and then its input.
fn author_text(setter: &Setter, feedback: &str) -> String {
    setter.0.write("anna.sh", "#!/bin/sh\necho 0; timeout 1 cat\n");
    setter.0.run(&["judge", "anna.sh", "--tests", "sum", "--all", "--feedback", feedback]).exits(1);
    setter.0.read("solverd-judged/solutions/anna.sh.txt")
}

const REJECT: &str =
    "echo for-the-jury > $3/judgemessage.txt; echo for-the-team > $3/teammessage.txt; exit 43";

#[test]
fn an_author_sees_only_the_public_side_of_an_interactive_or_multi_pass_sample() {
    for kind in ["interactive", "multi-pass"] {
        let setter =
            Setter::with_tests(&format!("{CURRENT}type: {kind}\nlimits: {{time_limit: 4}}"));
        setter.script("output_validator/check.sh", REJECT);
        setter
            .file("data/sample/1.in", "hidden-input\n")
            .file("data/sample/1.ans", "hidden-answer\n");
        setter.file("data/sample/1.interaction", ">example\n");
        let [text, for_the_jury] =
            ["samples", "all"].map(|feedback| author_text(&setter, feedback));
        for secret in ["hidden-input", "hidden-answer", "for-the-jury"] {
            assert!(!text.contains(secret), "{text}");
            assert_contains(&for_the_jury, secret);
        }
        assert_contains(&text, ">example");
        assert_contains(&text, "for-the-team");

        setter.0.write(
            "config.toml",
            "watch = { solutions = true, settle = '20ms' }\nproblems.sum.package = 'sum'",
        );
        setter.0.write("spool/inbox/sum/anna.sh", setter.0.read("anna.sh"));
        setter.0.run(&["watch", "--once"]).fails(0, "1 solved");
        for name in setter.0.files("spool/outbox") {
            let public = setter.0.read(format!("spool/outbox/{name}"));
            assert!(!public.contains("hidden-") && !public.contains("for-the-jury"), "{public}");
        }
    }
}

#[test]
fn full_feedback_and_the_statements_files_say_what_an_author_sees() {
    let setter = Setter::with_tests(&format!("{CURRENT}limits: {{time_limit: 4}}"));
    setter.script("output_validator/check.sh", REJECT);
    let text = author_text(&setter, "samples");
    assert!(text.contains("input:\n  1 2") && !text.contains("for-the-jury"), "{text}");

    setter.file("data/sample/1.ans.statement", "any sum\n");
    assert_contains(&author_text(&setter, "samples"), "answer:\n  any sum");

    setter.file("data/sample/test_group.yaml", "full_feedback: false\n");
    let text = author_text(&setter, "samples");
    assert!(!text.contains("input:") && !text.contains("for-the-"), "{text}");

    setter.file("data/secret/1.yaml", "full_feedback: true\n");
    assert_contains(&author_text(&setter, "samples"), "input:\n  3 4");
}
