//! `watch.sets`.

use zip::write::{SimpleFileOptions, ZipWriter};

use super::crashes::{STEPS, kill_at};
use super::*;

const WITH_SETS: &str = "watch.sets = true\nwatch.settle = '20ms'";

pub(super) fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The files of the outbox, but for the records that `batch` keeps for itself.
fn results(workdir: &Workdir) -> Vec<String> {
    workdir.files("spool/outbox").into_iter().filter(|name| !name.contains("/.solverd/")).collect()
}

#[test]
fn an_archive_gives_the_folder_that_batch_would_write() {
    let workdir = configured(WITH_SETS);
    let set = zip(&[("1.in", CLUBS), ("1.ans", CLUBS_ANSWER), ("2.in", CLUBS), ("2.ans", "1\n")]);
    workdir.write("round1.zip", &set);
    workdir.run(&["batch", "round1.zip"]).exits(1);
    workdir.write("spool/inbox/a/round1.zip", &set);
    once(&workdir).exits(0);

    assert_eq!(workdir.files("spool/outbox/a/round1.zip.out"), workdir.files("solverd-out"));
    assert_eq!(workdir.read("spool/outbox/a/round1.zip.out/round1/2.out"), CLUBS_ANSWER);
    assert_contains(&workdir.read("spool/outbox/a/round1.zip.out/report.json"), "round1.zip/2.in");
    assert_eq!(fs::read(workdir.path("spool/archive/a/round1.zip")).unwrap(), set);
    assert_contains(&workdir.read("spool/logs/a/round1.zip.log"), "2 tests");
}

#[test]
fn an_archive_that_is_cut_short_or_empty_is_quarantined_and_withdraws_the_result() {
    let set = zip(&[("1.in", CLUBS)]);
    for bad in [&set[..set.len() / 2], &zip(&[("README.md", "hello")]), CLUBS.as_bytes()] {
        let workdir = configured(WITH_SETS);
        workdir.write("spool/inbox/x.zip", &set);
        once(&workdir).exits(0);
        workdir.write("spool/inbox/x.zip", bad);
        once(&workdir).exits(1);
        assert_eq!(workdir.files("spool/quarantine"), ["x.zip", "x.zip.err"]);
        assert!(!workdir.read("spool/quarantine/x.zip.err").contains("solverd-run"));
        assert_eq!(fs::read_dir(workdir.path("spool/outbox")).unwrap().count(), 0);
    }
}

#[test]
fn no_program_of_a_dropped_package_is_run() {
    let workdir =
        configured(&format!("{WITH_SETS}\nwatch.solutions = true\njudge.sandbox = 'off'"));
    let program = format!("#!/bin/sh\ntouch '{}'\n", workdir.path("ran").display());
    let package = zip(&[
        ("problem.yaml", "validation: custom\n"),
        ("config.toml", "[problems.clubs2]\ncommand = ['./submissions/accepted/run']"),
        ("data/secret/1.in", CLUBS),
        ("data/secret/1.ans", CLUBS_ANSWER),
        ("input_validators/v/run", &program),
        ("output_validators/v/run", &program),
        ("submissions/accepted/run", &program),
    ]);
    workdir.write("spool/inbox/clubs.zip", package);
    once(&workdir).exits(0);
    assert_eq!(workdir.read("spool/outbox/clubs.zip.out/clubs/data/secret/1.out"), CLUBS_ANSWER);
    assert!(!workdir.path("ran").exists());
}

#[test]
fn a_folder_in_the_way_that_is_not_a_result_is_set_aside() {
    let workdir = configured(WITH_SETS);
    workdir.write("spool/outbox/x.zip.out/notes", "mine");
    workdir.write("spool/inbox/x.zip", zip(&[("1.in", CLUBS)]));
    once(&workdir).exits(0);
    assert_eq!(versions(&workdir, "spool/outbox", "x.zip.out."), ["mine"]);
}

#[test]
fn a_result_is_the_old_folder_or_the_new_after_a_kill_at_each_step() {
    let whole = |test| ["report.html", "report.json", test].map(|file| format!("x.zip.out/{file}"));
    for step in STEPS.into_iter().chain(["swapped", "set-aside"]) {
        let workdir = configured(WITH_SETS);
        workdir.write("spool/inbox/x.zip", zip(&[("old.in", CLUBS)]));
        once(&workdir).exits(0);
        workdir.write("spool/inbox/x.zip", zip(&[("new.in", CLUBS)]));
        kill_at(&workdir, step);
        let visible: Vec<_> =
            results(&workdir).into_iter().filter(|name| !name.starts_with('.')).collect();
        assert!(
            visible == whole("x/old.out") || visible == whole("x/new.out"),
            "{step}: {visible:?}"
        );
        once(&workdir).exits(0);
        assert_eq!(results(&workdir), whole("x/new.out"), "{step}");
        assert_eq!(fs::read_dir(workdir.path("spool/outbox")).unwrap().count(), 1);
        assert_eq!(workdir.files("spool/archive").len(), 2);
        assert_eq!(workdir.files("spool/inbox"), NOTHING);
    }
}

#[test]
fn retention_deletes_a_sets_folder_but_not_a_copy_of_it() {
    let workdir = configured(WITH_SETS);
    workdir.write("spool/inbox/x.zip", zip(&[("1.in", CLUBS)]));
    once(&workdir).fails(0, "x.zip: 1 test in ");
    finish(workdir.program("cp").args(["-r", "spool/outbox/x.zip.out", "spool/outbox/kept"]), b"");
    wait_for_age(&workdir.path("spool/outbox/kept/report.json"), Duration::from_millis(100));
    workdir.write("config.toml", "retention.outbox = '10ms'");
    once(&workdir).exits(0);
    assert_eq!(results(&workdir), ["kept/report.html", "kept/report.json", "kept/x/1.out"]);
}
