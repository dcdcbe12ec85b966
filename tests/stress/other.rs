//! Problems that are not built in: with a generator, from the config, and from a package.

use super::*;

const WITH_VALIDATOR: &str = "mine --against ref --generator gen --validator valid";

fn numbers(input: &str) -> Vec<u32> {
    input.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

#[test]
fn an_input_shrinks_until_no_number_can_be_lower_or_go() {
    let workdir = adding(OVERFLOWS);
    let ran = stress(&workdir, &format!("{WITH_VALIDATOR} --out saved"));
    let input = numbers(ran.exits(1));
    assert_eq!((input[0], input[1..].iter().sum::<u32>()), (3, 2048), "{input:?}");
    for part in ["WA", "output:\n  0\n", "answer:\n  2048\n", "solverd stress mine", "--seed 1"] {
        assert_contains(&ran.stderr, part);
    }
    assert_eq!(workdir.read("saved/stress-1.in"), ran.stdout);
    let judge = |solution| {
        let mut judge = workdir.command(&["judge", solution, "--tests", "saved"]);
        finish(judge.env("XDG_CACHE_HOME", workdir.path("cache")), b"").code
    };
    assert_eq!((judge("ref"), judge("mine")), (0, 1));
}

#[test]
fn a_saved_test_never_replaces_another() {
    let workdir = adding("echo 0");
    workdir.write("saved/stress-1.ans", "mine\n");
    stress(&workdir, &format!("{WITH_VALIDATOR} --out saved")).exits(1);
    assert_eq!(workdir.files("saved"), ["stress-1.ans", "stress-2.ans", "stress-2.in"]);
    assert_eq!(workdir.read("saved/stress-1.ans"), "mine\n");
}

#[test]
fn a_seed_finds_the_same_input_at_any_number_of_workers() {
    let workdir = adding(OVERFLOWS);
    let found =
        |workers| stress(&workdir, &format!("{WITH_VALIDATOR} --seed 9 --workers {workers}"));
    assert_eq!(found(1).exits(1), found(5).exits(1));
}

#[test]
fn without_a_validator_only_what_the_generator_gave_is_kept() {
    let ran = stress(&adding(OVERFLOWS), "mine --against ref --generator gen");
    let input = numbers(ran.exits(1));
    assert_eq!(input[0], 4);
    assert!(input[1..].windows(2).all(|pair| pair[1] == (pair[0] * 7919 + 13) % 1000), "{input:?}");
    assert_contains(&ran.stderr, "--validator");
}

#[test]
fn a_wrong_answer_does_not_drift_into_a_crash() {
    let ran = stress(&adding("read n; [ $n -gt 2 ] && echo wrong"), WITH_VALIDATOR);
    assert_eq!(ran.exits(1), "3\n0 0 0\n");
    assert_contains(&ran.stderr, "WA");
}

#[test]
fn finding_nothing_is_not_called_right() {
    let workdir = adding(SUM);
    workdir.write("tests/1.in", "1\n5\n");
    workdir.write("tests/2.in", "2\n5 10\n");
    let ran = stress(&workdir, "mine --against ref --tests tests");
    ran.fails(0, "2 different inputs of 4 to 7 bytes");
    assert_contains(&ran.stderr, "does not show that the solution is right");
    stress(&workdir, &format!("{WITH_VALIDATOR} --for 1ns")).fails(2, "no input was tried");
}

#[test]
fn a_configured_problem_brings_its_reference_and_validator() {
    let workdir = adding("read n; read a b; echo $a");
    let table = "[problems.sum]\ncommand = ['./ref']\n\
        validator = { command = ['./valid'], protocol = 'testlib' }";
    workdir.write("c.toml", table);
    let ran = stress(&workdir, "mine --config c.toml --problem sum --generator gen");
    assert_eq!(ran.exits(1), "2\n0 1\n");
}

#[test]
fn a_package_brings_its_tests_too() {
    let workdir = adding("read n; read a b; echo $a");
    workdir.write("sum/problem.yaml", "name: Sum\n");
    workdir.write("sum/data/secret/1.in", "5\n8 1 4 0 9\n");
    workdir.write("sum/data/secret/1.ans", "22\n");
    for (folder, body) in [
        ("submissions/accepted/sum", SUM.to_owned()),
        ("input_validators/valid", format!("{VALIDATOR}; exit 42")),
    ] {
        std::fs::create_dir_all(workdir.path("sum").join(folder)).unwrap();
        workdir.script(&format!("sum/{folder}/run"), &body);
    }
    let ran = stress(&workdir, "mine --tests sum");
    assert_eq!(ran.exits(1), "2\n0 1\n");
    // It is the limit that `judge` infers, and not the usual 2 s.
    assert_contains(&ran.stderr, "within 1s");
}

#[test]
fn tests_that_a_package_generates_are_tried_too() {
    let workdir = adding(OVERFLOWS);
    let problem = r#"<problem short-name="sum"><judging><testset name="tests">
        <time-limit>5000</time-limit><memory-limit>268435456</memory-limit>
        <input-path-pattern>tests/%d</input-path-pattern>
        <answer-path-pattern>tests/%d.a</answer-path-pattern>
        <tests><test method="generated" cmd="gen 4000"/></tests></testset></judging>
        <files><executables><executable><source path="gen.sh"/></executable></executables></files>
        <assets><checker type="testlib"><source path="check.sh"/></checker><solutions>
        <solution tag="main"><source path="sum.sh"/></solution></solutions></assets></problem>"#;
    workdir.write("sum/problem.xml", problem);
    for (name, body) in [("gen", "echo 1; echo $1"), ("check", "cmp -s $2 $3"), ("sum", SUM)] {
        workdir.script(&format!("sum/{name}.sh"), body);
    }
    assert_eq!(stress(&workdir, "mine --tests sum --validator valid").exits(1), "1\n2048\n");
}

#[test]
fn an_interactive_solution_is_judged_by_its_interactor() {
    let workdir = adding(OVERFLOWS);
    let talk = r#"cat $1; read got; s=0; for x in $(tail -1 $1); do s=$((s + x)); done
        [ "$got" = $s ] && echo > $2"#;
    workdir.script("talk", talk);
    let ran = stress(&workdir, "mine --interactor talk --generator gen --validator valid");
    assert_eq!(numbers(ran.exits(1))[1..].iter().sum::<u32>(), 2048);

    // The validator allows a sum of 0, which this interactor does not, so every solution fails there.
    workdir.script("talk", &talk.replace("= $s ]", "= $s -a $s != 0 ]"));
    workdir.script("mine", "echo 0");
    let line = "mine --interactor talk --generator gen --validator valid";
    assert_eq!(stress(&workdir, line).exits(1), "1\n0\n");
    assert_eq!(stress(&workdir, &format!("{line} --against ref")).exits(1), "1\n1\n");
}

#[test]
fn stored_tests_are_tried_first_and_with_their_own_answers() {
    let workdir = adding("read n; read a; [ $a = 7777 ] && echo 0 || echo $a");
    workdir.write("tests/1.in", "1\n7777\n");
    workdir.write("tests/1.ans", "7777\n");
    workdir.script("check", r#"cmp -s "$2" "$3""#);
    stress(&workdir, "ref --tests tests --checker check").fails(0, "These were all the tests");
    let ran = stress(&workdir, "mine --tests tests --validator valid");
    assert_eq!(ran.exits(1), "1\n7777\n");
    assert_contains(&ran.stderr, "--against");
    stress(&workdir, "ref --tests tests --checker check --generator gen").fails(2, "--against");
    let ran = stress(&workdir, "mine --tests tests --against ref --generator gen");
    assert_eq!(ran.exits(1), "1\n7777\n");
}
