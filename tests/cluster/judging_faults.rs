//! Whatever is killed while solutions are judged, each gets its own verdict.

use rustix::process::Signal;

use super::common::*;
use super::school::*;
use super::server::{FILES, JOBS, Server, worker};

const NAP: &str = "sleep 0.2; read a b; echo $((a + b))";

#[test]
#[ignore = "needs nats-server and python3"]
fn workers_the_server_and_the_sender_may_all_be_killed() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let teacher = Teacher::with_tests(&server, 30);
    let nap = "import time; time.sleep(0.2)\na, b = map(int, input().split())\n";
    teacher.hand_in("right.py", &format!("{nap}print(a + b)"));
    teacher.hand_in("wrong.py", &format!("{nap}print(a + b + (a == 29))"));
    let machine = judging_machine(&server, "");
    let [killed, frozen, mut stopped, _survivor] = [(); 4].map(|()| worker(&machine, "1"));
    let reach = |count| wait_until("more results are in", || teacher.results_so_far() >= count);

    let sender = teacher.begin(&[]);
    reach(6);
    drop(killed);
    frozen.signal(Signal::STOP);
    reach(12);
    stopped.stop();
    reach(20);
    let port = server.port.clone();
    drop(server);
    sender.wait_for_log("cannot reach the NATS server");
    frozen.signal(Signal::CONT);
    let _server = Server::start(&home, &port, &[]);
    reach(35);
    drop(sender);

    let before = teacher.results_so_far();
    let report = teacher.judge(&[]);
    assert_eq!(verdicts(&report), ["right.py AC", "wrong.py WA"]);
    let tests = all(&report, "solutions").iter().flat_map(|it| all(it, "tests"));
    assert_eq!(tests.clone().filter(|test| test["verdict"] == "AC").count(), 59);
    assert_eq!(tests.filter(|test| test["reused"] == true).count(), before);
}

#[test]
#[ignore = "needs nats-server"]
fn a_sender_waits_for_its_only_worker_to_come_back_and_can_be_interrupted() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 20), judging_machine(&server, ""));
    let (first, mut sender) = (worker(&machine, "1"), teacher.hand_in("nap.sh", NAP).begin(&[]));
    sender.wait_until("a result is in", || teacher.results_so_far() > 0);
    drop(first);
    sender.wait_for_log("waiting: no worker that runs solutions");
    let second = worker(&machine, "1");
    let so_far = teacher.results_so_far();
    sender.wait_until("more results are in", || teacher.results_so_far() > so_far);
    drop(second);
    sender.signal(Signal::INT);
    assert_eq!(sender.wait(), Some(130));
    assert_eq!(teacher.last_report()["unfinished"], 1);
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_that_fails_gives_its_jobs_to_another() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let machines = [(); 2].map(|()| judging_machine(&server, ""));
    let scratch = machines[0].path("scratch");
    std::fs::create_dir(&scratch).unwrap();
    let mut command = machines[0].command(&["worker", "--config", "config.toml"]);
    command.args(["--workers", "1"]);
    let sound = worker(&machines[1], "1");
    // So the broken one gets the job.
    sound.signal(Signal::STOP);
    let _broken = daemon::Daemon::start_with(&machines[0], command.env("TMPDIR", &scratch));
    std::fs::remove_dir_all(&scratch).unwrap();

    let teacher = Teacher::with_tests(&server, 3);
    let mut sender = teacher.hand_in("add.sh", ADD).begin(&[]);
    sender.wait_for_log("says: cannot write a scratch folder");
    sound.signal(Signal::CONT);
    assert_eq!(sender.wait(), Some(0));

    // No file system takes this name, so no worker ever will.
    let files = format!("{},out", "n".repeat(300));
    finish(&mut teacher.command(&["--files", &files]), b"").fails(3, "cannot write");
}

#[test]
#[ignore = "needs nats-server and gcc"]
fn one_workers_compiler_cannot_reject_what_anothers_builds() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let teacher = Teacher::with_tests(&server, 2);
    teacher.hand_in("right.c", ADD_IN_C).hand_in("typo.c", "int main() { return zero; }");
    let broken = judging_machine(&server, "[languages.c]\ncompile = ['false']");
    let _broken = worker(&broken, "3");
    assert_eq!(verdicts(&teacher.judge(&[])), ["right.c CE", "typo.c CE"]);
    let sound = judging_machine(&server, "");
    let _sound = worker(&sound, "1");
    assert_eq!(verdicts(&teacher.judge(&[])), ["right.c AC", "typo.c CE"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_test_moves_from_a_worker_that_another_sender_keeps_busy() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let job = r#"mktemp "$HERE/started/XXX"; sleep 600"#;
    let busy = server.machine(Some(job), "solutions = true\n[limits]\ntime = '10m'");
    std::fs::create_dir(busy.path("started")).unwrap();
    let (_busy, front) = (worker(&busy, "2"), server.machine(None, ""));
    let daemon = daemon::Daemon::start(&front);
    ["p-1.in", "p-2.in"].iter().for_each(|name| daemon.move_in(name, name));
    daemon.wait_until("both slots are taken", || busy.files("started").len() == 2);

    let teacher = Teacher::with_tests(&server, 2);
    let mut sender = teacher.hand_in("add.sh", ADD).begin(&[]);
    sender.wait_for_log("is busy with other work");
    let idle = judging_machine(&server, "");
    let _idle = worker(&idle, "1");
    assert_eq!(sender.wait(), Some(0));
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_that_has_left_does_not_keep_alive_the_hope_of_a_missing_tool() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 20), judging_machine(&server, ""));
    teacher.hand_in("a.sh", NAP).hand_in("b.x", "#!/usr/bin/env no-such-tool");
    let (first, mut sender) = (worker(&machine, "1"), teacher.begin(&["--workers", "1"]));
    sender.wait_until("a result is in", || teacher.results_so_far() > 0);
    drop(first);
    let _second = worker(&machine, "1");
    assert_eq!(sender.wait(), Some(3));
    assert_eq!(verdicts(&teacher.last_report()), ["a.sh AC", "b.x SKIP"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_damaged_file_in_a_workers_cache_is_fetched_again() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 0), judging_machine(&server, ""));
    teacher.add_padded_tests(1, 1000);
    let _worker = worker(&machine, "1");
    assert_eq!(verdicts(&teacher.hand_in("add.sh", ADD).judge(&[])), ["add.sh AC"]);

    let paths = machine.files(".cache").into_iter().map(|it| machine.path(format!(".cache/{it}")));
    let mut contents = paths.map(|path| (std::fs::read(&path).unwrap(), path));
    let (mut input, path) = contents.find(|(bytes, _)| bytes.starts_with(b"1 1\n")).unwrap();
    input[0] = b'7';
    std::fs::write(path, input).unwrap();
    assert_eq!(verdicts(&teacher.judge(&["--force"])), ["add.sh AC"]);
}

#[test]
#[ignore = "needs nats-server and python3"]
fn the_first_worker_to_connect_does_not_speak_for_all() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let without = judging_machine(&server, "[languages.python]\nrun = ['no-python']");
    let (teacher, with_python) = (Teacher::with_tests(&server, 1), judging_machine(&server, ""));
    let late = worker(&with_python, "1");
    late.signal(Signal::STOP);
    teacher.hand_in("a.py", ADD_IN_PYTHON).hand_in("b.sh", ADD);
    let mut sender = teacher.begin(&[]);
    sender.wait_for_log("no worker that runs solutions");
    let _early = worker(&without, "1");
    sender.wait_until("the script is judged", || teacher.results_so_far() > 0);
    late.signal(Signal::CONT);
    assert_eq!(sender.wait(), Some(0));
}

#[test]
#[ignore = "needs nats-server"]
fn files_and_jobs_that_the_server_has_lost_are_sent_again() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 0), judging_machine(&server, ""));
    teacher.add_padded_tests(40, 1000);
    let _worker = worker(&machine, "1");
    let mut sender = teacher.hand_in("a.sh", NAP).hand_in("b.sh", "sleep 0.1; echo 2").begin(&[]);
    sender.wait_until("a result is in", || teacher.results_so_far() > 0);
    for stream in [FILES, JOBS] {
        let reply = server.request(&format!("$JS.API.STREAM.PURGE.{stream}"), "");
        assert_contains(&reply, r#""success":true"#);
    }
    assert!(teacher.results_so_far() < 40);
    assert_eq!(sender.wait(), Some(1));
    assert_eq!(verdicts(&teacher.last_report()), ["a.sh AC", "b.sh WA"]);
    assert_eq!(teacher.results_so_far(), 80);
}

#[test]
#[ignore = "needs nats-server"]
fn a_job_that_many_workers_decline_has_killed_none() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 1), judging_machine(&server, ""));
    let _workers = [(); 6].map(|()| worker(&machine, "1"));
    let report = teacher.hand_in("a.x", "#!/usr/bin/env no-such-tool").judge(&[]);
    assert_contains(
        report["solutions"][0]["reason"].as_str().unwrap(),
        "no-such-tool is not installed",
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_suspended_sender_holds_up_no_other_and_loses_nothing() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let [first, second] = [(); 2].map(|()| Teacher::with_tests(&server, 2));
    let machine = judging_machine(&server, "");
    let _worker = worker(&machine, "1");
    (0..20).for_each(|pupil| _ = first.hand_in(&format!("{pupil}.sh"), &format!("{NAP} #{pupil}")));
    let mut suspended = first.begin(&[]);
    suspended.wait_until("a result is in", || first.results_so_far() > 0);
    suspended.signal(Signal::STOP);
    assert_eq!(second.hand_in("add.sh", ADD).begin(&[]).wait(), Some(0));
    assert!(first.results_so_far() < 40);
    suspended.signal(Signal::CONT);
    assert_eq!(suspended.wait(), Some(0));
}
