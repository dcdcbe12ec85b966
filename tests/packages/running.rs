//! Archives, contests, shards and the cache.

use std::fs::File;
use std::io::Write;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

/// The names of the solutions that really ran on some test.
fn ran(report: &Report) -> Vec<&str> {
    let has_run = |test: &Value| test["verdict"] != "SKIP" && test["reused"] == false;
    let solutions = report.json["solutions"].as_array().unwrap().iter();
    let ran = solutions.filter(|it| it["tests"].as_array().unwrap().iter().any(has_run));
    ran.map(|solution| solution["name"].as_str().unwrap()).collect()
}

/// A zip with the package's files below `top`, to which more can be added.
fn pack(setter: &Setter, archive: &str, top: &str) -> ZipWriter<File> {
    let mut zip = ZipWriter::new(File::create(setter.0.path(archive)).unwrap());
    for name in setter.0.files("sum") {
        zip.start_file(format!("{top}{name}"), SimpleFileOptions::default()).unwrap();
        zip.write_all(setter.0.read(format!("sum/{name}")).as_bytes()).unwrap();
    }
    zip
}

fn with_two_solutions() -> Setter {
    let setter = Setter::with_tests("");
    setter.script("submissions/wrong_answer/small.sh", ADD_SMALL);
    setter
}

#[test]
fn only_a_solution_that_was_edited_runs_again() {
    let setter = with_two_solutions();
    let both = ["accepted/add.sh", "wrong_answer/small.sh"];
    assert_eq!(ran(setter.verify().holds()), both);
    assert_eq!(ran(setter.verify().holds()), [""; 0]);
    setter.script("submissions/accepted/add.sh", &format!("# edited\n{ADD}"));
    assert_eq!(ran(setter.verify().holds()), ["accepted/add.sh"]);
    assert_eq!(ran(setter.report(&["verify", "sum", "--force"]).holds()), both);
}

#[test]
fn an_edited_test_or_validator_is_validated_again() {
    let setter = with_two_solutions();
    setter.verify().holds();
    setter.file("data/secret/1.in", "3  4\n").verify().finds(&["error data/secret/1.in: "]);
    let lenient = IS_VALID.replace("* [", "*  *[");
    setter.script("input_validators/valid.sh", &format!("{lenient} && exit 42")).verify().holds();
}

#[test]
fn a_zip_is_read_with_its_links_and_with_or_without_a_top_folder() {
    for (archive, top) in [("sum.zip", "sum/"), ("sum.kpp", "")] {
        let setter = with_two_solutions();
        let (mut zip, options) = (pack(&setter, archive, top), SimpleFileOptions::default());
        zip.add_symlink(format!("{top}data/secret/linked"), "../sample", options).unwrap();
        zip.finish().unwrap();
        let report = setter.report(&["verify", archive]);
        let problem = report.holds().gives("wrong_answer/small.sh", "WA", 0.0).problem();
        assert_eq!((&problem["name"], &problem["tests"]), (&"sum".into(), &4.into()));
    }
}

#[test]
fn a_broken_package_does_not_stop_the_rest_of_its_contest() {
    let setter = with_two_solutions();
    setter.0.write("contest/broken/problem.yaml", "limits: 5\n");
    std::fs::rename(setter.0.path("sum"), setter.0.path("contest/sum")).unwrap();
    let report = setter.report(&["verify", "contest"]);
    report.finds(&["error problem.yaml: "]).gives("accepted/add.sh", "AC", 100.0);
    assert_eq!(report.problem()["name"], "broken");
    assert_eq!(report.solution("accepted/add.sh")["problem"], "sum");
}

#[test]
fn shards_share_the_solutions_and_merge_into_the_whole() {
    let setter = with_two_solutions();
    let count = |shard| {
        let report = setter.report(&["verify", "sum", "--shard", shard]);
        report.holds().json["solutions"].as_array().unwrap().len()
    };
    assert_eq!(count("1/2") + count("2/2"), 2);
    let whole = setter.report(&["merge", "solverd-judged", "--out", "merged"]);
    whole.holds().gives("accepted/add.sh", "AC", 100.0).gives("wrong_answer/small.sh", "WA", 0.0);
}

#[test]
fn shards_that_were_judged_by_different_rules_do_not_merge() {
    for (file, text) in [
        ("problem.yaml", "limits: {memory: 99}"),
        ("problem.yaml", "limits: {time_multiplier: 3}"),
        ("problem.yaml", "validator_flags: float_tolerance 1"),
        (".timelimit", "7"),
        ("data/secret/testdata.yaml", "on_reject: continue"),
        ("include/default/lib.sh", "true"),
    ] {
        for command in [&["verify", "sum"][..], &["judge", "sum/submissions", "--tests", "sum"]] {
            let setter = with_two_solutions();
            setter.report(&[command, &["--shard", "1/2"]].concat());
            setter.file(file, text).report(&[command, &["--shard", "2/2"]].concat());
            setter.run(&["merge", "solverd-judged", "--out", "merged"]).fails(2, "different");
        }
    }
}

#[test]
fn a_link_that_leaves_a_zip_is_refused() {
    let setter = Setter::with_tests("");
    let mut zip = pack(&setter, "sum.zip", "");
    zip.add_symlink("data/secret/3.in", "../../../private", SimpleFileOptions::default()).unwrap();
    zip.finish().unwrap();
    setter.report(&["verify", "sum.zip"]).finds(&["error data/secret/3.in: is refused"]);
}

#[test]
fn a_contest_may_hold_archives() {
    let setter = Setter::with_tests("");
    setter.0.write("contest/notes.txt", "");
    for archive in ["contest/a.zip", "contest/b.zip"] {
        pack(&setter, archive, "").finish().unwrap();
    }
    let report = setter.report(&["verify", "contest"]);
    let solutions = report.holds().json["solutions"].as_array().unwrap().iter();
    assert_eq!(solutions.map(|it| &it["problem"]).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn a_config_and_a_contest_give_judge_its_packages() {
    let setter = Setter::with_tests("");
    setter.0.write("contest/notes.txt", "");
    pack(&setter, "contest/plus.zip", "").finish().unwrap();
    setter.0.write("solverd.toml", "[problems.plus]\npackage = 'sum'\n");
    setter.0.write("class/anna-plus.sh", format!("#!/bin/sh\n{ADD_SMALL}\n"));
    for source in [["--config", "solverd.toml"], ["--tests", "contest"]] {
        let report = setter.report(&[&["judge", "class"][..], &source].concat());
        assert_eq!(report.gives("anna-plus.sh", "WA", 0.0).problem()["tests"], 3);
    }
}
