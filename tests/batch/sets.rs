//! Layouts, verdicts and the names of outputs.

use super::*;

pub(super) const LAYOUTS: [(&str, &str); 7] = [
    ("cms/input/input0.txt", "cms/output/output0.txt"),
    ("ejudge/001.dat", "ejudge/001.ans"),
    ("eolymp/big", "eolymp/big.sol"),
    ("kattis/data/secret/g/x.in", "kattis/data/secret/g/x.ans"),
    ("oj/test/2.in", "oj/test/2.out"),
    ("oj/test/10.in", "oj/test/10.out"),
    ("polygon/tests/01", "polygon/tests/01.a"),
];

#[test]
fn every_layout_is_found_and_can_be_written() {
    let workdir = with_files(&[
        ("set/kattis/data/secret/g/x.out", "an illustration"),
        ("set/__MACOSX/1.in", ""),
        ("set/._1.in", ""),
        ("set/Makefile", ""),
        ("set/lost.ans", ""),
    ]);
    for (input, answer) in LAYOUTS {
        workdir.write(format!("set/{input}"), CLUBS);
        workdir.write(format!("set/{answer}"), CLUBS_ANSWER);
    }
    let before = workdir.files("set");
    let report = batch(&workdir, &["set", "--layout-names"], 0);
    assert_eq!(verdicts(&report), LAYOUTS.map(|(input, _)| format!("set/{input} match")));
    assert_eq!(report["answers_without_input"], json!(["set/lost.ans"]));
    assert_eq!(report["skipped"].as_array().unwrap().len(), 2);
    assert_eq!(report["duplicates"][0].as_array().unwrap().len(), LAYOUTS.len());
    for (_, answer) in LAYOUTS {
        assert_eq!(workdir.read(format!("solverd-out/set/{answer}")), CLUBS_ANSWER);
    }
    assert_eq!(workdir.files("set"), before);
    assert_eq!(
        serde_json::from_str::<Value>(&workdir.read("solverd-out/report.json")).unwrap(),
        report
    );
}

#[test]
fn each_test_gets_its_verdict() {
    let workdir = with_files(&[
        ("t/1.in", KEYS),
        ("t/2.in", KEYS),
        ("t/2.ans", "2 1\r\n"),
        ("t/3.in", "5 1\n3 1 4 2 5\n"),
        ("t/3.ans", "-1 1 1 2 2\n"),
        ("t/4.in", CLUBS),
        ("t/4.ans", "2 3 4 1\n"),
        ("t/clubs/5.in", BROKEN),
    ]);
    let report = batch(&workdir, &["t", "--logs"], 1);
    let expected = [
        "t/1.in solved",
        "t/2.in match",
        "t/3.in equivalent",
        "t/4.in expected-wrong",
        "t/clubs/5.in refused",
    ];
    assert_eq!(verdicts(&report), expected);
    assert_eq!(report["tests"][3]["problem"], "clubs");
    assert_eq!(outputs(&workdir).len(), 4 + 5);

    let ran = workdir.run(&["batch", "t"]);
    for part in [
        "5 tests in",
        "1 expected-wrong",
        "earns more",
        "t/clubs/5.in: line 3, column 3: club 2",
        "slowest:",
        "N = 100",
    ] {
        assert_contains(ran.exits(1), part);
    }
    workdir.write("short.toml", "limits.time = '1ns'");
    assert_eq!(
        verdicts(&batch(&workdir, &["t/1.in", "--config", "short.toml"], 1)),
        ["1.in failed"]
    );
}

#[test]
fn two_inputs_never_share_an_output() {
    let workdir = with_files(&[
        ("a/t/1.in", KEYS),
        ("a/t/1.dat", CLUBS),
        ("a/t/1", BINCOIN),
        ("b/t/1.in", "1\n0\n"),
    ]);
    let report = batch(&workdir, &["a/t", "b/t", "a/t/1.in"], 0);
    let tests = report["tests"].as_array().unwrap().iter();
    let answers: Vec<_> = tests
        .map(|test| workdir.read(format!("solverd-out/{}", test["output"].as_str().unwrap())))
        .collect();
    assert_eq!(answers, ["2 -1 1 1 2\n", CLUBS_ANSWER, "2\n1\n", "1\n"]);
}

#[test]
fn a_set_is_never_written_to() {
    let workdir = with_files(&[("t/1.in", CLUBS), ("t/1.out", "mine")]);
    workdir.run(&["batch", "t", "--out", "."]).fails(2, "choose another --out");
    workdir.run(&["batch", "t/1.in", "--out", "t"]).fails(2, "choose another --out");
    assert_eq!(workdir.files(""), ["t/1.in", "t/1.out"]);
    for _ in 0..2 {
        assert_eq!(batch(&workdir, &["."], 1)["summary"]["tests"], 1);
    }
}

#[test]
fn no_tests_is_an_error() {
    let workdir = with_files(&[("t/notes.txt", "")]);
    workdir.run(&["batch", "t"]).fails(2, "no tests found");
    workdir.run(&["batch", "missing"]).fails(2, "cannot read missing");
    assert!(!workdir.path("solverd-out").exists());
}

#[test]
fn names_above_the_given_folder_choose_nothing() {
    let workdir = with_files(&[("keys/t/1.in", CLUBS)]);
    assert_eq!(verdicts(&batch(&workdir, &["keys/t"], 0)), ["t/1.in solved"]);
    assert_eq!(verdicts(&batch(&workdir, &["keys"], 1)), ["keys/t/1.in refused"]);
}

#[test]
fn inputs_with_one_stem_each_get_their_own_answer() {
    let inputs = ["t/1", "t/1.dat", "t/1.in"];
    let expected = inputs.map(|input| format!("{input} match"));
    for answers in [["t/1.a", "t/1.ans", "t/1.out"], ["t/1.out", "t/1.dat.out", "t/1.in.out"]] {
        let workdir = Workdir::new();
        for (clubs, (input, answer)) in (2..).zip(inputs.iter().zip(answers)) {
            workdir.write(input, free_clubs(clubs).0);
            workdir.write(answer, free_clubs(clubs).1);
        }
        assert_eq!(verdicts(&batch(&workdir, &["t/1.in"], 0)), ["1.in match"]);
        for flags in [&["t", "--zip"][..], &["t", "--zip", "--layout-names"]] {
            assert_eq!(verdicts(&batch(&workdir, flags, 0)), expected);
            let again = batch(&workdir, &["solverd-out/upload.zip", "--out", "again"], 0);
            assert_eq!(again["summary"]["match"], 3);
        }
    }
}

#[test]
fn a_number_is_no_extension() {
    let workdir = with_files(&[
        ("t/x.01", CLUBS),
        ("t/x.01.a", "2 3 4 1\n"),
        ("t/x.02", CLUBS),
        ("t/x.02.a", CLUBS_ANSWER),
        ("t/manual.1", ""),
    ]);
    assert_eq!(verdicts(&batch(&workdir, &["t"], 1)), ["t/x.01 expected-wrong", "t/x.02 match"]);
    assert_eq!(outputs(&workdir), ["t/x.01.out", "t/x.02.out"]);
    assert_eq!(verdicts(&batch(&workdir, &["t/x.01"], 1)), ["x.01 expected-wrong"]);
}

#[test]
fn a_file_that_a_writer_has_open_is_refused_by_name() {
    let workdir = with_files(&[("set/1.in", CLUBS), ("set/2.in", CLUBS)]);
    let mut answer = fs::File::create(workdir.path("set/1.ans")).unwrap();
    let report = batch(&workdir, &["set"], 1);
    assert_eq!(verdicts(&report), ["set/1.in refused", "set/2.in solved"]);
    let reason = report["tests"][0]["reason"].as_str().unwrap();
    assert_contains(reason, "set/1.ans: cannot read the file: a writer has it open");
    std::io::Write::write_all(&mut answer, CLUBS_ANSWER.as_bytes()).unwrap();
    drop(answer);
    assert_eq!(verdicts(&batch(&workdir, &["set"], 0)), ["set/1.in match", "set/2.in solved"]);
}
