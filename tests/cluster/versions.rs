//! Workers that have different versions of a user's program, and what they tell the sender.

use serde_json::Value;

use super::common::daemon::Daemon;
use super::common::*;
use super::server::{Server, worker};

/// Answers `word`, once both machines that share `folder` have a job in hand.
fn in_step(folder: &Workdir, word: &str) -> String {
    let folder = folder.path("").display().to_string();
    format!(
        "cd {folder}; touch {word}; until [ -e old -a -e new ]; do sleep 0.05; done; echo {word}"
    )
}

fn batch(front: &Workdir, flags: &[&str]) -> (Ran, Vec<Value>) {
    let ran = front.run(&[&["batch", "p", "--config", "config.toml", "--json"], flags].concat());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    (ran, report["tests"].as_array().unwrap().clone())
}

#[test]
#[ignore = "needs nats-server"]
fn each_answer_is_stored_under_the_version_that_gave_it() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let front = server.machine(None, "");
    let [old, new] = ["old", "new"].map(|word| server.machine(Some(&in_step(&home, word)), ""));
    let (mut old_worker, _new_worker) = (worker(&old, "1"), worker(&new, "1"));
    let names = ["1", "2", "3", "4"];
    names.iter().for_each(|name| drop(front.write(format!("p/{name}.in"), name)));
    let answers = || names.map(|name| front.read(format!("solverd-out/p/{name}.out")));

    assert_contains(&batch(&front, &[]).0.stderr, "ran different versions of p");
    let were_new = answers().map(|answer| answer == "new\n");
    old_worker.stop();
    let (ran, tests) = batch(&front, &[]);
    assert_eq!(answers(), ["new\n"; 4]);
    assert_eq!(tests.iter().map(|test| test["reused"] == true).collect::<Vec<_>>(), were_new);
    assert!(!ran.stderr.contains("different versions"), "{}", ran.stderr);
}

#[test]
#[ignore = "needs nats-server"]
fn with_same_version_a_worker_whose_program_differs_declines() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    server.machine(None, "same_version = true").run(&["watch"]).fails(2, "`command` on this");

    let (front, same) =
        (server.machine(Some(""), "same_version = true"), server.machine(Some(""), ""));
    for machine in [&front, &same] {
        machine.write("p", "#!/bin/sh\necho same\n");
    }
    let other = server.machine(Some(r#"touch "$HERE/ran""#), "");
    let (daemon, _other) = (Daemon::start(&front), worker(&other, "1"));
    daemon.move_in("p.in", "1\n");
    daemon.wait_until_waiting("p.in", "not the sender's version");
    let _same = worker(&same, "1");
    assert_eq!(daemon.answer("p.out"), "same\n");
    assert!(!other.path("ran").exists());
}

#[test]
#[ignore = "needs nats-server"]
fn the_senders_tolerance_applies_unless_the_worker_has_a_checker() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (front, back) = (server.machine(None, ""), server.machine(Some("cat"), ""));
    let add_key = |machine: &Workdir, key: &str| {
        let config = machine.read("config.toml").replace("[cluster]", &format!("{key}\n[cluster]"));
        machine.write("config.toml", config);
    };
    add_key(&front, "tolerance = 0.1");
    front.write("p/1.in", "1.05\n");
    front.write("p/1.ans", "1\n");
    let mut plain = worker(&back, "1");
    assert_eq!(batch(&front, &[]).1[0]["verdict"], "equivalent");
    plain.stop();

    back.script("check", r"printf 'one\n  two\n' >&2; exit 1");
    add_key(&back, "checker = { command = ['./check'], protocol = 'testlib' }");
    let _strict = worker(&back, "1");
    let test = batch(&front, &[]).1.remove(0);
    assert_eq!(test["reason"], "the checker rejected the program's answer: one two");
    assert_contains(test["excerpt"].as_str().unwrap(), "one\n  two");
}

#[test]
#[ignore = "needs nats-server"]
fn a_sender_and_a_worker_each_say_that_they_have_met_another_release() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (front, back) = (server.machine(None, ""), server.machine(None, ""));
    let mut ours = worker(&back, "1");
    server.request("solverd.wanted", r#"{"release": "9.0.0", "ability": "new"}"#);
    ours.wait_for_log("a sender is solverd 9.0.0, and cannot work with this");
    // These are what a sender of the first release asks.
    server.request("$JS.API.STREAM.INFO.SOLVERD_V1_JOBS", "");
    ours.wait_for_log("is solverd 0.1.0, and cannot work with this");
    assert_contains(&server.request("solverd.v1.judges", ""), r#""versions":[0]"#);
    ours.stop();

    let daemon = Daemon::start(&front);
    daemon.move_in("clubs.in", CLUBS);
    daemon.wait_until("it names the other worker", || {
        server.request("$KV.SOLVERD_WORKERS.7", r#"{"release": "9.0.0", "name": "far:7"}"#);
        daemon.log().contains("the worker far:7 is solverd 9.0.0")
    });
}
