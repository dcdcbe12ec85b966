//! `watch.extensions`, and the files that are never taken.

use super::*;

const WITH_TXT: &str = "watch.settle = '20ms'\nwatch.extensions = ['in', '.TXT']\n";

#[test]
fn another_extension_has_the_same_life() {
    let workdir = configured(WITH_TXT);
    for (name, text) in
        [("a/x.txt", CLUBS), ("a/x.in", KEYS), ("Y.Txt", CLUBS), ("bad.txt", BROKEN)]
    {
        workdir.write(format!("spool/inbox/{name}"), text);
    }
    once(&workdir).fails(1, "3 solved, 1 quarantined");
    assert_eq!(workdir.files("spool/outbox"), ["Y.Txt.out", "a/x.out", "a/x.txt.out"]);
    assert_eq!(workdir.read("spool/outbox/a/x.txt.out"), CLUBS_ANSWER);
    assert_eq!(workdir.files("spool/archive"), ["Y.Txt", "a/x.in", "a/x.txt"]);
    assert_contains(&workdir.read("spool/logs/a/x.txt.log"), "input:   a/x.txt\n");
    assert_contains(workdir.run(&["status"]).exits(0), "in quarantine: 1\n  bad.txt: ");

    assert_eq!(workdir.run(&["retry", "bad.txt"]).exits(0), "bad.txt: back in the inbox\n");
    once(&workdir).exits(1);
    workdir.write("spool/inbox/bad.txt", "worse\n");
    once(&workdir).exits(1);
    assert_eq!(workdir.read("spool/quarantine/bad.txt"), "worse\n");
    assert_eq!(workdir.files("spool/quarantine").len(), 4);

    workdir
        .write("config.toml", "[retention]\narchive = '1ns'\noutbox = '1ns'\nquarantine = '1ns'");
    once(&workdir).exits(0);
    assert_eq!(
        ["archive", "outbox", "quarantine"].map(|folder| workdir.files(format!("spool/{folder}"))),
        [NOTHING; 3]
    );
}

#[test]
fn it_survives_a_kill_at_each_step() {
    for step in super::crashes::STEPS {
        let workdir = configured(WITH_TXT);
        workdir.write("spool/inbox/x.txt", CLUBS);
        super::crashes::kill_at(&workdir, step);
        once(&workdir).exits(0);
        assert_eq!(versions(&workdir, "spool/outbox", "x.txt.out"), [CLUBS_ANSWER], "{step}");
        assert_eq!(workdir.files("spool/archive"), ["x.txt"], "{step}");
        assert_nothing_hidden(&workdir);
    }
}

#[test]
fn of_two_names_with_one_output_the_dot_in_file_has_it() {
    let workdir = configured(WITH_TXT);
    workdir.write("spool/inbox/x.txt.in", CLUBS);
    // First they come together, and then the other comes alone.
    for _ in 0..2 {
        workdir.write("spool/inbox/x.txt", KEYS);
        once(&workdir).fails(1, "x.txt: quarantined: x.txt.out is for the answer to x.txt.in");
        assert_eq!(workdir.read("spool/outbox/x.txt.out"), CLUBS_ANSWER);
    }
}

#[test]
fn a_file_that_is_never_taken_is_named_once_with_the_key_that_would_take_it() {
    let workdir = configured("watch.rescan = '10ms'");
    let mut daemon = Daemon::start(&workdir);
    ["x.txt", "set.zip", "README", "x.in.part", ".hidden"]
        .iter()
        .for_each(|name| daemon.drop_file(name, CLUBS));
    std::os::unix::fs::symlink("x.txt", workdir.path("spool/inbox/link.in")).unwrap();
    daemon.wait_for_log("link.in is left alone: it is a link");
    let status = workdir.run(&["status"]);
    for part in [
        "waiting: 0",
        "left alone: 5",
        r#"x.txt: add "txt" to `watch.extensions`"#,
        "set.zip: it is an archive",
    ] {
        assert_contains(status.exits(0), part);
    }

    workdir.write("config.toml", WITH_TXT);
    assert_eq!(daemon.status()["ignored"].as_array().unwrap().len(), 5);
    daemon.signal(Signal::HUP);
    assert_eq!(daemon.answer("x.txt.out"), CLUBS_ANSWER);
    daemon.stop();
    assert_eq!(daemon.log().matches("is left alone").count(), 4, "{}", daemon.log());
}

#[test]
fn a_crowd_of_such_files_does_not_flood_the_log() {
    let workdir = Workdir::new();
    (0..50).for_each(|i| drop(workdir.write(format!("spool/inbox/{i}.ans"), "")));
    let ran = once(&workdir);
    ran.fails(0, "30 more files are left alone");
    assert_eq!(ran.stderr.matches("is left alone").count(), 20);
}

#[test]
fn an_extension_that_cannot_work_is_a_config_error() {
    for extension in ["", "*.txt", "in.txt", "ERR"] {
        once(&configured(&format!("watch.extensions = ['{extension}']"))).fails(2, "config.toml:1");
    }
}
