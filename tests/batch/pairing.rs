//! Sets in layouts that no judge has named, and runs that must not pass for a success.

use super::*;

const WRONG: &str = "2 3 4 1\n";

/// A workdir in which `c.toml` makes `cat` the solver of `p`, with these further lines.
fn with_program(lines: &str, files: &[(&str, &str)]) -> Workdir {
    let workdir = with_files(files);
    workdir.write("c.toml", format!("[problems.p]\ncommand = ['cat']\n{lines}\n"));
    workdir
}

fn with_p<'a>(args: &[&'a str]) -> Vec<&'a str> {
    [&["--config", "c.toml", "--problem", "p"], args].concat()
}

#[test]
fn the_pattern_is_inferred_shown_and_used_for_names() {
    let workdir = with_files(&[
        ("clubs/in/2", CLUBS),
        ("clubs/out/2", CLUBS_ANSWER),
        ("clubs/in/10", CLUBS),
        ("clubs/out/10", WRONG),
        ("clubs/in/11", CLUBS),
    ]);
    for _ in 0..2 {
        let report = batch(&workdir, &["clubs", "--layout-names"], 1);
        let expected = ["clubs/in/2 match", "clubs/in/10 expected-wrong", "clubs/in/11 solved"];
        assert_eq!(verdicts(&report), expected);
    }
    assert_eq!(outputs(&workdir), ["clubs/out/10", "clubs/out/11", "clubs/out/2"]);
    for paths in [&["clubs"][..], &["clubs/in"], &["clubs/in", "clubs/out"]] {
        let ran = workdir.run(&[&["batch"], paths].concat());
        assert_contains(ran.exits(1), "\n2 of 3 compared, pairing in/* with out/*\n");
    }
    workdir.run(&["batch", "clubs", "--layout-names", "--out", "."]).fails(2, "another --out");
    assert_eq!(workdir.read("clubs/out/10"), WRONG);
}

#[test]
fn a_tie_is_settled_by_the_flags_that_its_message_gives() {
    let workdir = with_files(&[("s/1.in", CLUBS), ("s/1.ok", CLUBS_ANSWER), ("s/1.res", WRONG)]);
    workdir.run(&["batch", "s"]).fails(2, "--inputs '*.in' --answers '*.res'");
    let with_answers =
        |answers| workdir.run(&["batch", "s", "--inputs", "*.in", "--answers", answers]);
    assert_contains(with_answers("*.ok").exits(0), "1 match");
    assert_contains(with_answers("*.res").exits(1), "1 expected-wrong");
    with_answers("*.typo").fails(2, "no test has an answer");
    with_answers("1.ok").fails(2, "same number of stars");
}

#[test]
fn lost_answers_fail_the_run_and_its_merge_unless_every_test_has_one() {
    let workdir = with_files(&[("s/1.in", CLUBS), ("s/a.out", "\x7fELF")]);
    assert_contains(workdir.run(&["batch", "s"]).exits(0), "0 of 1 compared");
    workdir.write("s/jury/key-1.out", CLUBS_ANSWER);
    let report = batch(&workdir, &["s"], 1);
    assert_eq!(json!([report["fails"], report["compared"]]), json!([true, 0]));
    for shard in ["1/2", "2/2"] {
        workdir.run(&["batch", "s", "--shard", shard]).exits(1);
    }
    assert_eq!(workdir.run(&["merge"]).exits(1).matches("found no test").count(), 1);
    workdir.write("s/1.ans", CLUBS_ANSWER);
    workdir.run(&["batch", "s"]).exits(0);
}

#[test]
fn a_guessed_problem_is_doubted_before_the_jury_is() {
    let workdir = with_files(&[("s/1.in", CLUBS), ("s/1.ans", WRONG)]);
    let screen = workdir.run(&["batch", "s", "--replace-answers"]).exits(1).to_owned();
    assert!(screen.find("another problem's set").unwrap() < screen.find("s/1.in").unwrap());
    assert_eq!(workdir.read("s/1.ans"), WRONG);
    assert_eq!(batch(&workdir, &["s", "--problem", "clubs"], 1)["warnings"], json!([]));
}

#[test]
fn a_name_that_disagrees_with_its_folder_is_mentioned() {
    let workdir = with_files(&[("keys/clubs-1.in", CLUBS)]);
    assert_contains(workdir.run(&["batch", "keys"]).exits(0), "but its folder says keys");
}

#[test]
fn a_failing_test_shows_where_its_files_are_and_where_they_part() {
    let workdir =
        with_program("", &[("s/1.in", "Yes\n1.0 2\n3\n"), ("s/1.ans", "YES 1.001\n2\n4 5\n")]);
    let test =
        |flags: &[&str]| batch(&workdir, &with_p(&[&["s"], flags].concat()), 1)["tests"][0].clone();
    let exact = test(&[]);
    assert_eq!(exact["difference"], json!({"line": 1, "ours": "Yes", "expected": "YES 1.001"}));
    assert_eq!(exact["input_excerpt"], "Yes\n1.0 2\n3");
    assert_eq!(
        json!([exact["input_link"], exact["expected_link"]]),
        json!(["../s/1.in", "../s/1.ans"])
    );
    let lenient = test(&["--ignore-case", "--tolerance", "0.01"]);
    assert_eq!(lenient["difference"], json!({"line": 3, "ours": "3", "expected": "4 5"}));
}

#[test]
fn a_checker_is_run_or_its_absence_is_told() {
    let checker = |more| {
        let command = "['sh', '-c', 'echo points 0.5 >&2; exit 7']";
        let table = format!("checker = {{ command = {command}, protocol = 'testlib'{more} }}");
        with_program(&table, &[("s/1.in", "1\n")])
    };
    let report = batch(&checker(""), &with_p(&["s"]), 0);
    assert_contains(&report["warnings"].to_string(), "the checker of p was not run");

    let workdir = checker(", needs_answer = false");
    let report = batch(&workdir, &with_p(&["s", "--zip", "--write-answers"]), 1);
    assert_eq!(json!([report["compared"], report["tests"][0]["score"]]), json!([1, 0.5]));
    assert_contains(&report["warnings"].to_string(), "no zip was made");
    assert_eq!(outputs(&workdir), ["s/1.out"]);
    assert_eq!(workdir.files("s"), ["1.in"]);
}

#[test]
fn missing_answers_are_written_as_the_set_names_them() {
    for (input, answer) in [
        ("#.in", "#.ans"),
        ("tests/0#", "tests/0#.a"),
        ("input/input#.txt", "output/output#.txt"),
        ("in/t#.txt", "out/t#.txt"),
        ("walk.in.#a", "walk.out.#a"),
        ("Test#/SUM.INP", "Test#/SUM.OUT"),
    ] {
        let path = |pattern: &str, number| format!("s/{}", pattern.replace('#', number));
        let workdir = with_program("", &[]);
        workdir.write(path(input, "1"), "1\n");
        workdir.write(path(answer, "1"), "old\n");
        workdir.write(path(input, "2"), "2\n");
        let report = batch(&workdir, &with_p(&["s", "--write-answers"]), 1);
        assert_eq!(report["written"], json!([path(answer, "2")]));
        assert_eq!(workdir.read(path(answer, "1")), "old\n");
        batch(&workdir, &with_p(&["s", "--replace-answers"]), 0);
        assert_eq!(batch(&workdir, &with_p(&["s"]), 0)["summary"]["match"], 2);
        assert_eq!(workdir.files("s").len(), 4);
    }
}

#[test]
fn a_set_with_no_answers_gets_ones_that_pair() {
    let workdir = with_program("", &[("s/in/1.txt", "1"), ("s/x.in.2", "2"), ("s/3.inp", "3")]);
    batch(&workdir, &with_p(&["s", "--write-answers"]), 0);
    assert_eq!(
        workdir.files("s"),
        ["3.inp", "3.out", "in/1.txt", "out/1.txt", "x.in.2", "x.out.2"]
    );
    assert_eq!(batch(&workdir, &with_p(&["s"]), 0)["summary"]["match"], 3);
}

#[test]
fn writing_answers_overwrites_nothing_unasked() {
    let workdir = with_program("", &[("s/1.in", "1"), ("s/1.out/.keep", "")]);
    let report = batch(&workdir, &with_p(&["s", "--write-answers"]), 1);
    assert_contains(&report["warnings"].to_string(), "s/1.out could not be written");
    assert_eq!(workdir.files("s"), ["1.in", "1.out/.keep"]);

    workdir.write("s.zip", zips::zip(&[("1.in", CLUBS)]));
    workdir.run(&["batch", "s.zip", "--write-answers"]).fails(2, "into an archive");
}

#[test]
fn validate_takes_sets_goes_on_and_sums_up() {
    let workdir = with_files(&[("s/1.in", CLUBS), ("s/1.ans", "?"), ("s/clubs/2.in", BROKEN)]);
    workdir.write("z.zip", zips::zip(&[("in/1.txt", KEYS)]));
    let expected = "s/1.in: valid clubs\nz.zip/in/1.txt: valid keys\n2 valid, 1 invalid";
    assert_eq!(workdir.run(&["validate", "s", "z.zip"]).exits(1), format!("{expected}\n"));
    let ran = workdir.run(&["validate", "s", "missing", "z.zip"]);
    assert_eq!(ran.exits(2), format!("{expected}, 1 not read\n"));
    assert_contains(&ran.stderr, "cannot read missing");
}

#[test]
fn validate_asks_a_configured_validator() {
    let files = [("s/1.in", "good\n"), ("s/2.in", "bad\n")];
    let validate =
        |lines| with_program(lines, &files).run(&[&["validate"], &with_p(&["s"])[..]].concat());
    let ran = validate("validator = { command = ['grep', '-q', 'good'], protocol = 'testlib' }");
    assert_eq!(ran.exits(1), "s/1.in: valid p\n1 valid, 1 invalid\n");
    assert_eq!(validate("").exits(1), "0 valid, 0 invalid, 2 not validated\n");
}

#[test]
fn answers_with_an_unknown_word_fail_the_run_and_name_the_flags_that_pair_them() {
    let files = [("s/1", CLUBS), ("s/1.clue", CLUBS_ANSWER), ("s/2", CLUBS), ("s/2.clue", WRONG)];
    let workdir = with_files(&files);
    assert_contains(workdir.run(&["batch", "s"]).exits(1), "--inputs '*' --answers '*.clue'");
    let paired = batch(&workdir, &["s", "--inputs", "*", "--answers", "*.clue"], 1);
    assert_eq!(verdicts(&paired), ["s/1 match", "s/2 expected-wrong"]);

    let workdir = with_files(&[("s/1.in", CLUBS), ("s/2.in", CLUBS), ("s/1.x", ""), ("s/2.x", "")]);
    workdir.run(&["batch", "s"]).exits(1);
    workdir.run(&["batch", "s", "--inputs", "*.in"]).exits(0);
}

#[test]
fn a_closed_archive_of_answers_is_a_lost_answer() {
    let workdir = with_files(&[("s/1.in", CLUBS)]);
    workdir.write("s/answers.zip", zips::zip(&[("1.out", WRONG)]));
    assert_eq!(batch(&workdir, &["s"], 1)["answers_without_input"], json!(["s/answers.zip"]));
}

#[test]
fn files_that_are_named_get_the_answers_that_their_folder_would() {
    let workdir = with_files(&[
        ("a/in/1.in", CLUBS),
        ("a/out/1.out", WRONG),
        ("a/out/3.out", WRONG),
        ("b/2.in", CLUBS),
        ("b/2.ok", CLUBS_ANSWER),
        ("c/in/3.in", CLUBS),
    ]);
    let report = batch(&workdir, &["a/in/1.in", "b/2.in", "c/in/3.in"], 1);
    assert_eq!(verdicts(&report), ["1.in expected-wrong", "2.in match", "3.in solved"]);

    workdir.write("test.in", CLUBS);
    workdir.write("sol", "\x7fELF");
    assert_eq!(verdicts(&batch(&workdir, &["test.in"], 0)), ["test.in solved"]);

    workdir.run(&["batch", "a/in/1.in", "--out", "a/out"]).fails(2, "another --out");
    assert_eq!(workdir.read("a/out/1.out"), WRONG);
    for _ in 0..2 {
        let report = batch(&workdir, &["c/in/3.in", "--out", "c/out"], 0);
        assert_eq!(verdicts(&report), ["3.in solved"]);
    }
}

#[test]
fn nothing_is_written_into_a_set_that_may_be_another_problems() {
    let workdir = with_files(&[("s/1.in", CLUBS), ("s/1.ans", WRONG), ("s/2.in", CLUBS)]);
    assert_eq!(batch(&workdir, &["s", "--write-answers"], 1)["written"], json!([]));
    let told = batch(&workdir, &["s", "--write-answers", "--problem", "clubs"], 1);
    assert_eq!(told["written"], json!(["s/2.ans"]));
}

#[test]
fn points_are_measured_by_those_of_the_sets_own_answer() {
    let testlib = ("testlib", r#"echo points $(head -1 "$2") >&2; exit 7"#);
    let kattis = ("kattis", r#"head -1 >"$3/score.txt"; exit 42"#);
    for ((protocol, script), ours, theirs, verdict, score) in [
        (testlib, "100\na", "100\nb", "equivalent", None),
        (testlib, "1\na", "100\nb", "mismatch", Some(1.0)),
        (testlib, "40\na", "40\nb", "equivalent", None),
        (kattis, "7\na", "7\nb", "equivalent", None),
        (kattis, "3\na", "7\nb", "mismatch", Some(3.0)),
    ] {
        let table = format!("checker = {{ command = ['./check'], protocol = '{protocol}' }}");
        let workdir = with_program(&table, &[("s/1.in", ours), ("s/1.ans", theirs)]);
        workdir.script("check", script);
        let test = &batch(&workdir, &with_p(&["s"]), i32::from(score.is_some()))["tests"][0];
        assert_eq!(json!([test["verdict"], test["score"]]), json!([verdict, score]), "{ours}");
    }
}

#[test]
fn a_tolerance_that_changes_nothing_is_mentioned() {
    let workdir = with_program("", &[("s/1.in", CLUBS)]);
    let built_in = batch(&workdir, &["s", "--tolerance", "1"], 0);
    assert_contains(&built_in["warnings"].to_string(), "change nothing for clubs");
    assert_eq!(batch(&workdir, &with_p(&["s", "--tolerance", "1"]), 0)["warnings"], json!([]));
}

#[test]
fn answers_to_a_folder_of_inputs_go_into_a_folder_beside_it() {
    let workdir = with_program("", &[("s/in/1", "1"), ("s/in/2.in", "2")]);
    batch(&workdir, &with_p(&["s", "--write-answers"]), 0);
    assert_eq!(workdir.files("s"), ["in/1", "in/2.in", "out/1", "out/2.out"]);
    fs::rename(workdir.path("s/out"), workdir.path("s/expected-output")).unwrap();
    assert_eq!(batch(&workdir, &with_p(&["s/in"]), 0)["summary"]["match"], 2);
}

#[test]
fn a_zip_that_lacks_a_test_says_so() {
    let workdir = with_files(&[("s/1.in", CLUBS), ("s/2.in", BROKEN)]);
    assert_contains(workdir.run(&["batch", "s", "--zip"]).exits(1), "not answered: s/2.in");
}

#[test]
fn a_folder_of_answers_that_was_used_for_output_is_not_ignored_in_silence() {
    let workdir = with_files(&[("s/in/1.in", CLUBS)]);
    batch(&workdir, &["s/in", "--out", "s/out"], 0);
    assert_eq!(batch(&workdir, &["s"], 0)["skipped"], json!([]));
    workdir.write("s/out/1.out", WRONG);
    assert_contains(workdir.run(&["batch", "s"]).exits(0), "s/out: it was used as --out");
}
