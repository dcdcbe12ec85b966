//! `judge` and the daemon on workers that share no folder with them.

use serde_json::Value;

use super::common::daemon::Daemon;
use super::common::*;
use super::school::*;
use super::server::{Server, worker};

/// What must be the same wherever the solutions were run.
fn substance(report: &mut Value) {
    let passing = ["worker", "workers", "compiler", "time", "seconds", "peak_memory_bytes"];
    match report {
        Value::Array(items) => items.iter_mut().for_each(substance),
        Value::Object(fields) => {
            fields.retain(|key, _| !passing.contains(&&**key) && !key.ends_with("_seconds"));
            fields.values_mut().for_each(substance);
        }
        _ => {}
    }
}

#[test]
#[ignore = "needs nats-server, gcc and python3"]
fn the_report_is_that_of_a_local_run_and_names_workers_and_compilers() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let machines = [(); 2].map(|()| judging_machine(&server, ""));
    let _workers = machines.each_ref().map(|machine| worker_of_speed(machine, 100));
    let teacher = Teacher::with_tests(&server, 3);
    teacher.hand_in("right.c", ADD_IN_C).hand_in("right too.py", ADD_IN_PYTHON);
    teacher.hand_in("typo.c", "int main() { return zero; }").hand_in("empty.c", "");
    teacher.hand_in("crash.py", "1 / 0").hand_in("wrong.sh", "echo 2");
    teacher.hand_in("slow.sh", "read a b; while [ $a = 2 ]; do :; done; echo $((a + b))");
    teacher.hand_in("file.sh", "read a b < input.txt; echo $((a + b)) > output.txt");
    teacher.hand_in("folder/run", "#!/bin/sh\n. lib/add").hand_in("folder/lib/add", ADD);
    teacher.hand_in("peek.sh", &format!("cat {}", machines[0].path("config.toml").display()));

    let mut there = teacher.judge(&["--time", "0.5s"]);
    let right = all(&there, "solutions").iter().find(|it| it["name"] == "right.c").unwrap();
    assert_eq!(right["verdict"], "AC");
    assert_contains(right["tests"][2]["compiler"].as_str().unwrap(), "gcc (");
    assert_eq!(workers_of(right).len(), 1);
    assert_eq!(all(&there, "workers").len(), 2);
    assert_contains(&teacher.0.read("solverd-judged/solutions/typo.c.txt"), "judged by ");
    assert!(!there.to_string().contains("nats://"));

    let mut here = teacher.judge(&["--time", "0.5s", "--local"]);
    assert!(!here.to_string().contains("\"worker"));
    [&mut there, &mut here].into_iter().for_each(substance);
    for (there, here) in all(&there, "solutions").iter().zip(all(&here, "solutions")) {
        assert_eq!(there, here);
    }
    assert_eq!(there, here);
}

#[test]
#[ignore = "needs nats-server"]
fn a_checker_of_the_senders_config_runs_on_the_sender() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let machine = judging_machine(&server, "");
    let _worker = worker(&machine, "1");
    let teacher = Teacher::with_tests(&server, 2);
    teacher
        .0
        .script("check", r#"read got < $2; [ $got = yes ] || { echo "not $got" >&2; exit 1; }"#);
    teacher
        .add_to_config("[problems.sum]\nchecker = { command = ['./check'], protocol = 'testlib' }");
    teacher.hand_in("add.sh", ADD).hand_in("yes.sh", "echo yes");
    let report = teacher.judge(&[]);
    assert_eq!(verdicts(&report), ["add.sh WA", "yes.sh AC"]);
    assert_eq!(report["solutions"][0]["reason"], "not 2");

    // This interactor accepts, and leaves nothing for the checker, which must still be asked.
    teacher.0.script("talk", "cat $1; read got");
    let interactive = teacher.judge(&["--interactor", "talk"]);
    assert_eq!(verdicts(&interactive), ["add.sh WA", "yes.sh WA"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_test_leaves_the_sender_once_and_reaches_a_worker_once_if_its_cache_has_room() {
    const SIZE: u64 = 3 << 20;
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let teacher = Teacher::with_tests(&server, 0);
    teacher.add_padded_tests(3, SIZE as usize);
    (0..4)
        .for_each(|pupil| _ = teacher.hand_in(&format!("{pupil}.sh"), &format!("{ADD} #{pupil}")));
    // The server sends chunks in base 64.
    let uploads_and_downloads = || {
        let before = server.traffic();
        assert!(verdicts(&teacher.judge(&["--force"])).iter().all(|it| it.ends_with("AC")));
        let [received, sent] = server.traffic();
        [(received - before[0]) / SIZE, (sent - before[1]) / (SIZE / 3 * 4)]
    };

    let roomy = judging_machine(&server, "");
    let mut first = worker(&roomy, "4");
    assert_eq!([uploads_and_downloads(), uploads_and_downloads()], [[3, 3], [0, 0]]);
    first.stop();

    let cramped = judging_machine(&server, "[judge]\ncache_size = '4 MiB'");
    let _second = worker(&cramped, "1");
    assert!(matches!(uploads_and_downloads(), [0, (4..)]));
    let size = |name| cramped.path(format!(".cache/{name}")).metadata().unwrap().len();
    assert!(cramped.files(".cache").into_iter().map(size).sum::<u64>() < 2 * SIZE);
}

#[test]
#[ignore = "needs nats-server"]
fn a_long_solution_spreads_over_the_workers() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let machines = [(); 3].map(|()| judging_machine(&server, ""));
    let _workers = machines.each_ref().map(|machine| worker(machine, "1"));
    let teacher = Teacher::with_tests(&server, 20);
    let report = teacher.hand_in("nap.sh", &format!("sleep 0.4; {ADD}")).judge(&[]);
    assert_eq!(verdicts(&report), ["nap.sh AC"]);
    assert_eq!(workers_of(&report["solutions"][0]).len(), 3);
}

#[test]
#[ignore = "needs nats-server and python3"]
fn a_worker_gets_only_languages_that_it_has_and_the_sender_says_what_is_missing() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let teacher = Teacher::with_tests(&server, 2);
    teacher.hand_in("a.py", ADD_IN_PYTHON).hand_in("b.py", &format!("{ADD_IN_PYTHON} # b"));
    teacher.hand_in("c.c", ADD_IN_C).hand_in("d.x", "#!/usr/bin/env no-such-tool");
    let no_c = "[languages.c]\ncompile = ['no-such-cc']\n";
    let with_python = judging_machine(&server, no_c);
    let without =
        judging_machine(&server, &format!("{no_c}[languages.python]\nrun = ['no-python']"));
    let (able, _unable) = (worker(&with_python, "1"), worker(&without, "4"));

    let mut doctor = teacher.0.command(&["doctor"]);
    let listed = format!(":{} has ", able.pid());
    wait_until("doctor lists it", || {
        finish(doctor.env("PATH", "/nowhere"), b"").stdout.contains(&listed)
    });
    let report = teacher.judge(&[]);
    assert_eq!(verdicts(&report), ["a.py AC", "b.py AC", "c.c SKIP", "d.x SKIP"]);
    let solutions = all(&report, "solutions");
    assert!(solutions[..2].iter().all(|it| workers_of(it) == [able.pid()].into()));
    assert_eq!(solutions[2]["reason"], "no worker has c");
    assert_contains(solutions[3]["reason"].as_str().unwrap(), "no-such-tool is not installed");

    teacher.0.write("check.c", "int main() {}");
    let unchecked = teacher.judge(&["--checker", "check.c"]);
    assert_eq!(unchecked["problems"][0]["findings"][0]["message"], "no worker has c");

    teacher.add_to_config("[languages.python]\nrun = ['python3', '-O', '{source}']");
    let ran = finish(&mut teacher.command(&[]), b"");
    assert_contains(ran.exits(3), "no worker has python with the commands of this config");
}

#[test]
#[ignore = "needs nats-server"]
fn only_a_worker_that_opts_in_runs_solutions_and_only_in_the_sandbox() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let unconfined = judging_machine(&server, "[judge]\nsandbox = 'off'");
    unconfined.run(&["worker", "--config", "config.toml"]).fails(2, "only in the sandbox");

    let teacher = Teacher::with_tests(&server, 2);
    let mut sender = teacher.hand_in("add.sh", ADD).begin(&[]);
    sender.wait_for_log("no worker that runs solutions is connected");
    let (plain, willing) = (server.machine(None, ""), judging_machine(&server, ""));
    let _plain = worker(&plain, "1");
    sender.wait_for_log("lacks `cluster.solutions = true`");
    let willing = worker(&willing, "1");
    assert_eq!(sender.wait(), Some(0));
    assert_eq!(workers_of(&teacher.last_report()["solutions"][0]), [willing.pid()].into());
    assert_eq!(plain.files(".cache"), NOTHING);
}

#[test]
#[ignore = "needs nats-server"]
fn the_report_says_when_workers_differ_in_speed() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 1), judging_machine(&server, ""));
    let _like = [100, 110].map(|speed| worker_of_speed(&machine, speed));
    teacher.hand_in("add.sh", ADD).judge(&[]);
    assert!(!teacher.0.read("solverd-judged/report.html").contains("differ in speed"));

    let _fast = worker_of_speed(&machine, 250);
    let report = teacher.judge(&[]);
    assert!(all(&report, "workers").iter().any(|worker| worker["speed"] == 250.0));
    assert_contains(&teacher.0.read("solverd-judged/report.html"), "is 2.5 times as fast as");
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_runs_no_test_past_a_failure_that_ends_the_judging() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 40), judging_machine(&server, ""));
    let _worker = worker(&machine, "1");
    teacher.hand_in("wrong.sh", "read a b; echo $((a + b + (a == 3)))");
    assert_eq!(verdicts(&teacher.judge(&["--first-failure"])), ["wrong.sh WA"]);
    assert_eq!(teacher.results_so_far(), 3);
    teacher.judge(&[]);
    assert_eq!(teacher.results_so_far(), 40);
}

#[test]
#[ignore = "needs nats-server and gcc"]
fn a_dropped_solution_waits_in_the_inbox_for_a_worker() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let teacher = Teacher::with_tests(&server, 2);
    let config = teacher.0.read("config.toml");
    teacher.0.write("config.toml", format!("watch.solutions = true\n{config}"));
    teacher.add_to_config("[problems.sum]\ntests = 'sum'");
    let daemon =
        Daemon::start_with(&teacher.0, teacher.0.command(&["watch"]).env("PATH", "/nowhere"));
    daemon.move_in("anna-sum.c", ADD_IN_C);
    daemon.wait_until_waiting("anna-sum.c", "no worker that runs solutions");

    let machine = judging_machine(&server, "");
    let worker = worker(&machine, "1");
    let verdict: Value = serde_json::from_str(&daemon.answer("anna-sum.c.json")).unwrap();
    assert_eq!(verdict["verdict"], "AC");
    assert_eq!(workers_of(&verdict), [worker.pid()].into());
}
