//! `check`, `validate` and `generate`, by hand and under the tools of judging systems.

use super::common::*;

const SHAPES: [(&str, &[&str]); 3] = [
    ("keys", &["random", "near-ties", "product"]),
    ("bincoin", &["random", "balanced", "caterpillar", "biased", "identical"]),
    ("clubs", &["random", "chain", "star", "dense", "trap"]),
];

fn generate(args: &[&str]) -> Ran {
    Workdir::new().run(&[&["generate"], args].concat())
}

#[test]
fn of_several_clubs_that_come_too_early_the_first_is_named() {
    let workdir = Workdir::new();
    workdir.write("in", "4\n1 2\n0\n1 4\n0\n");
    workdir.write("out", "1 2 3 4\n");
    let ran = workdir.run(&["check", "--problem", "clubs", "in", "out"]);
    assert_contains(&ran.stderr, "club 1 is attended before club 2");
}

#[test]
fn check_speaks_both_protocols() {
    let one_record = "5 1\n3 1 4 2 5\n";
    for (problem, input, output, answer, testlib, reason) in [
        ("bincoin", one_record, "-1 1 1 2 2", "2 -1 1 1 2", 0, "ok"),
        ("bincoin", BINCOIN, "-1 1 1 2 2", "2 -1 1 1 2", 1, "where record 3 does"),
        ("bincoin", BINCOIN, "2 1 1 1 2", "2 -1 1 1 2", 1, "more than two subordinates"),
        ("clubs", CLUBS, "2 3 4 1", CLUBS_ANSWER, 1, "earns more"),
        ("clubs", CLUBS, "1 2 3 4", CLUBS_ANSWER, 1, "which it needs"),
        ("clubs", CLUBS, "4 1 2 5", CLUBS_ANSWER, 1, "from 1 to 4, found 5"),
        ("clubs", CLUBS, "4 1 2", CLUBS_ANSWER, 2, "too few numbers"),
        ("clubs", CLUBS, "4 1 2 x", CLUBS_ANSWER, 2, "expected a number from 1 to 4"),
        ("clubs", CLUBS, "4 1 2 -3", CLUBS_ANSWER, 1, "wrong answer expected a club"),
        ("clubs", CLUBS, "4 1 2 3 3", CLUBS_ANSWER, 2, "nothing after the answer"),
        ("clubs", CLUBS, "Answer:\n4 1 2 3", CLUBS_ANSWER, 2, "found `Answer:`"),
        ("clubs", CLUBS, "", CLUBS_ANSWER, 2, "too few numbers"),
        ("keys", KEYS, "1\r\n2\r\n", "2 1", 1, "1.0417 times as safe"),
        ("keys", KEYS, "2 2", "2 1", 1, "key 2 is used twice"),
        ("keys", KEYS, "2 1", "1 2", 3, "the jury's answer is wrong"),
        ("clubs", "1\n1 1\n", "1", "1", 3, "needs itself"),
    ] {
        let workdir = Workdir::new();
        for (name, text) in [("in", input), ("out", output), ("ans", answer), ("feedback/x", "")] {
            workdir.write(name, text);
        }
        workdir
            .run(&["check", "--problem", problem, "in", "out", "ans", "report"])
            .fails(testlib, reason);
        assert_contains(&workdir.read("report"), reason);

        let kattis =
            ["check", "--problem", problem, "--protocol", "kattis", "in", "ans", "feedback"];
        workdir.run_with_stdin(&kattis, output).exits([42, 43, 43, 3][testlib as usize]);
        assert_contains(&workdir.read("feedback/judgemessage.txt"), reason);
    }
}

#[test]
fn check_takes_the_arguments_that_judging_systems_add() {
    let workdir = Workdir::new();
    for (name, text) in [("in", CLUBS), ("-ok", CLUBS_ANSWER), ("bad", "1 2 3 4"), ("fb/none", "")]
    {
        workdir.write(name, text);
    }
    let check = |line: &str| {
        let args: Vec<_> = ["check"].into_iter().chain(line.split(' ')).collect();
        workdir.run_with_stdin(&args, CLUBS_ANSWER)
    };
    check("--problem clubs --testset tests --group 1 in bad ./-ok report -appes").exits(1);
    assert_contains(&workdir.read("report"), r#"<result outcome = "wrong-answer">"#);
    check("in - --problem=clubs").exits(0);
    check("--problem clubs -- in -ok").exits(0);
    check("--problem clubs --tsetset tests in -").fails(3, "unexpected argument `--tsetset`");
    assert_contains(check("--help").exits(0), "--protocol cms");

    check("--problem clubs --protocol kattis in fb/none fb/ --any case_sensitive").exits(42);
    assert_eq!(workdir.files("fb"), ["judgemessage.txt", "none"]);
    workdir
        .run_with_stdin(
            &["check", "--problem", "clubs", "--protocol", "kattis", "in", "fb/none", "fb"],
            "1",
        )
        .exits(43);
    assert_eq!(workdir.read("fb/teammessage.txt"), "wrong output format\n");

    assert_eq!(check("--problem clubs --protocol cms in fb/none ./-ok").exits(0), "1.0\n");
    assert_eq!(check("--problem clubs --protocol cms in ./-ok bad").exits(0), "0.0\n");
    check("--problem clubs --protocol cms in bad ./-ok").fails(3, "the jury's answer is wrong");
}

#[test]
fn a_checker_that_is_called_wrongly_blames_no_contestant() {
    let workdir = Workdir::new();
    workdir
        .run(&["--config", "c", "check", "--problem", "chess", "a", "b"])
        .fails(3, "keys, bincoin, clubs");
    workdir.run(&["check", "--problem", "keys", "a"]).fails(3, "wrong number of files");
    workdir.run(&["check", "--problem", "keys", "a", "b"]).fails(3, "cannot read a");
}

#[test]
fn validate_holds_to_the_statement() {
    let fifty = |record: &str| format!("3 50\n{}{record}\n", "1 2 3\n".repeat(49));
    for (problem, input, reason) in [
        ("keys", "1\n0.5\r\n0\n", "2:4"),
        ("keys", "1\n0.500000\n0\n", "at most five decimals"),
        ("keys", "1\n0.0\n0\n", "0.00001 to 0.99999"),
        ("keys", "101\n", "from 0 to 100"),
        ("keys", "2\n0.5 0.5\n0.5 0.5\n0\n", "must win by a factor of 1.00001"),
        ("keys", "1\n0.5\n0", "found the end of the file"),
        ("bincoin", BINCOIN, "from 50 to 100"),
        ("bincoin", &fifty("2 1 3"), "no tree fits record 50"),
        ("bincoin", &fifty("1 2  3"), "51:5"),
        ("clubs", "3\n2 3 3\n0\n0\n", "lists club 3 twice"),
        ("clubs", "2\n1 2\n1 1\n", "1 → 2 → 1"),
        ("clubs", "01\n0\n", "write it as 1"),
        ("clubs", "1\n0\n\n", "expected the end of the file"),
    ] {
        for (flags, code) in
            [(&[][..], 1), (&["--protocol", "testlib"], 3), (&["--protocol", "kattis"], 43)]
        {
            let args = [&["validate", "--problem", problem], flags].concat();
            Workdir::new().run_with_stdin(&args, input).fails(code, reason);
        }
    }
    let workdir = Workdir::new();
    workdir.run_with_stdin(&["validate", "--protocol", "kattis"], fifty("3 2 1")).exits(42);
    workdir.write("a", BROKEN);
    workdir.write("b", KEYS);
    assert_eq!(workdir.run(&["validate", "a", "b"]).exits(1), "b: valid keys\n");
}

#[test]
fn what_is_generated_is_valid_and_never_changes() {
    let mut all = blake3::Hasher::new();
    for (problem, shapes) in SHAPES {
        for shape in shapes {
            for size in [&[][..], &["--size", "1"], &["--size", "3"], &["--size", "21"]] {
                let ran = generate(&[&[problem, "--seed", "7", "--shape", shape], size].concat());
                assert_eq!(ran.stderr, "", "{problem} {shape} {size:?}");
                let input = ran.exits(0);
                let workdir = Workdir::new();
                workdir.run_with_stdin(&["validate", "--problem", problem], input).exits(0);
                all.update(input.as_bytes());
                all.update(workdir.run_with_stdin(&["solve"], input).exits(0).as_bytes());
            }
        }
    }
    assert_eq!(&all.finalize().to_hex()[..16], "4530cf1e4ba28568");
}

#[test]
fn generate_says_what_is_beyond_the_statement() {
    for beyond in [["--size", "101"], ["--shape", "few-values"]] {
        let ran = generate(&[&["keys", "--seed", "1"], &beyond[..]].concat());
        assert!(ran.exits(0).ends_with("\n0\n"));
        assert_contains(&ran.stderr, "beyond the statement");
    }
    generate(&["bincoin", "--seed", "1", "--size", "4"]).fails(2, "odd");
    generate(&["clubs", "--seed", "1", "--shape", "ring"]).fails(2, "chain");
}

/// Writes `FOLDER/SHAPE.in` and its answer, for each shape of `problem`.
fn write_tests(
    workdir: &Workdir,
    folder: &str,
    (problem, shapes): (&str, &[&str]),
    extension: &str,
) {
    for shape in shapes {
        let input = generate(&[problem, "--seed", "3", "--shape", shape, "--size", "51"]).stdout;
        workdir.write(
            format!("{folder}/{shape}.{extension}"),
            workdir.run_with_stdin(&["solve"], &input).exits(0),
        );
        workdir.write(format!("{folder}/{shape}.in"), input);
    }
}

#[test]
#[ignore = "needs online-judge-tools"]
fn oj_takes_check_as_its_judge() {
    for (problem, shapes) in SHAPES {
        let workdir = Workdir::new();
        write_tests(&workdir, "test", (problem, shapes), "out");
        // Otherwise it asks the network whether it is up to date.
        let now = jiff::Timestamp::now().as_second();
        let current = format!(r#"{{"time": {now}, "version": "0.0.0"}}"#);
        let cache =
            format!(r#"{{"online-judge-tools": {current}, "online-judge-api-client": {current}}}"#);
        workdir.write("cache/online-judge-tools/pypi.json", cache);
        let judge = format!("{BINARY} check --problem {problem}");
        let oj = |solution: &str| {
            let mut oj = workdir.program("oj");
            oj.env("XDG_CACHE_HOME", workdir.path("cache"));
            finish(oj.args(["test", "--command", solution, "--judge-command", &judge]), b"")
        };
        assert_contains(
            oj(&format!("{BINARY} solve")).exits(0),
            &format!("test success: {} cases", shapes.len()),
        );
        assert_contains(oj("seq 51").exits(1), "test failed: 0 AC");
    }
}

#[test]
#[ignore = "needs problemtools"]
fn verifyproblem_takes_both_validators() {
    for (problem, shapes) in SHAPES {
        let workdir = Workdir::new();
        write_tests(&workdir, &format!("{problem}/data/secret"), (problem, &shapes[1..]), "ans");
        write_tests(&workdir, &format!("{problem}/data/sample"), (problem, &shapes[..1]), "ans");
        let metadata = "name: Test\nvalidation: custom\nlicense: cc0\nrights_owner: solverd\n";
        workdir.write(format!("{problem}/problem.yaml"), metadata);
        workdir
            .write(format!("{problem}/problem_statement/problem.en.tex"), "\\problemname{Test}\n");
        for (folder, command) in [("input_validators", "validate"), ("output_validators", "check")]
        {
            let folder = format!("{problem}/{folder}/solverd");
            std::fs::create_dir_all(workdir.path(&folder)).unwrap();
            workdir.script(&format!("{folder}/build"), "true");
            let run =
                format!(r#"exec {BINARY} {command} --problem {problem} --protocol kattis "$@""#);
            workdir.script(&format!("{folder}/run"), &run);
        }
        let program = |body: &str| format!("#include <unistd.h>\nint main() {{ {body}; }}\n");
        let solve = format!(r#"execl("{BINARY}", "solverd", "solve", (char*)0)"#);
        workdir.write(format!("{problem}/submissions/accepted/right.cc"), program(&solve));
        workdir.write(
            format!("{problem}/submissions/wrong_answer/wrong.cc"),
            program(r#"return write(1, "1\n", 2) < 0"#),
        );

        let parts = ["-p", "config", "validators", "data", "submissions"];
        let ran = finish(workdir.program("verifyproblem").arg(problem).args(parts), b"");
        for part in ["0 errors", "right.cc (C++) OK: AC", "wrong.cc (C++) OK: WA"] {
            assert_contains(ran.exits(0), part);
        }
    }
}
