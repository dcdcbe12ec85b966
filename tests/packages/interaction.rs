//! Who is blamed when a solution and an interactor meet.

use super::*;

/// Asks the test's question, and accepts only the answer.
const TALK: &str = r#"cat $1; read got; [ "$got" = "$(cat $2)" ] && exit 42; exit 43"#;

/// The verdict of `solution` on one loose test, with a Kattis `interactor`.
fn verdict(interactor: &str, solution: &str) -> String {
    let setter = Setter(Workdir::new());
    setter.test("1", 3, 4).script("talk.sh", interactor).script("solution.sh", solution);
    let args = ["judge", "sum/solution.sh", "--tests", "sum/data", "--time", "0.5s"];
    let interactor = ["--interactor", "sum/talk.sh", "--protocol", "kattis"];
    setter.report(&[&args[..], &interactor].concat()).verdicts("solution.sh", "tests")
}

#[test]
fn the_interactors_word_counts_when_the_solution_ends_well() {
    assert_eq!(verdict(TALK, ADD), "AC");
    assert_eq!(verdict(TALK, "read a b; echo 0"), "WA");
    assert_eq!(verdict(TALK, "exit 0"), "WA");
}

#[test]
fn an_interactor_that_fails_is_blamed_whatever_the_solution_does() {
    assert_eq!(verdict("exit 0", ADD), "JE");
    assert_eq!(verdict("read got; kill -SEGV $$", "exit 1"), "JE");
}

#[test]
fn a_solution_that_was_told_it_is_wrong_is_wrong_however_it_then_ends() {
    for ending in ["exit 1", SPIN, "while :; do echo more; done"] {
        assert_eq!(verdict(TALK, &format!("echo 0; cat > /dev/null; {ending}")), "WA", "{ending}");
    }
}

#[test]
fn a_solution_that_crashes_or_runs_on_is_blamed_though_the_interactor_then_objects() {
    assert_eq!(verdict(TALK, "exit 1"), "RTE");
    assert_eq!(verdict(TALK, SPIN), "TLE");
    assert_eq!(verdict(TALK, &format!("{ADD}; cat > /dev/null; exit 1")), "RTE");
}

#[test]
fn a_solution_sees_the_end_of_its_input_when_the_interactor_closes_it() {
    let interactor = TALK.replace("cat $1;", "cat $1; exec >&-;");
    assert_eq!(verdict(&interactor, "set -- $(cat); echo $(($1 + $2))"), "AC");
}

#[test]
fn two_that_wait_for_each_other_are_ended() {
    assert_eq!(verdict(TALK, "read a b; read more"), "TLE");
}

#[test]
fn an_interactor_may_write_much_to_a_solution_that_has_ended() {
    assert_eq!(verdict("read got; head -c 5000000 /dev/zero && exit 42", "echo done"), "AC");
}

#[test]
fn a_checker_that_asks_for_a_pass_too_many_or_after_a_rejection_is_at_fault() {
    for code in [42, 43] {
        let setter = Setter::with_tests(&format!("{CURRENT}type: multi-pass\n"));
        setter.script("output_validator/check.sh", &format!("cp $1 $3nextpass.in; exit {code}"));
        let report = setter.verify();
        report.finds(&["error output_validator/check.sh: fails with accepted/add.sh on sample/1"]);
    }
}
