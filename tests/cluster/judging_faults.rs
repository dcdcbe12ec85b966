//! Whatever is killed while solutions are judged, each gets its own verdict.

use rustix::process::Signal;

use super::common::*;
use super::school::*;
use super::server::{Server, worker};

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
fn a_worker_that_fails_gives_its_errands_to_another() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let machines = [(); 2].map(|()| judging_machine(&server, ""));
    let scratch = machines[0].path("scratch");
    std::fs::create_dir(&scratch).unwrap();
    let mut command = machines[0].command(&["worker", "--config", "config.toml"]);
    let _broken = daemon::Daemon::start_with(&machines[0], command.env("TMPDIR", &scratch));
    std::fs::remove_dir_all(&scratch).unwrap();

    let teacher = Teacher::with_tests(&server, 3);
    let mut sender = teacher.hand_in("add.sh", ADD).begin(&[]);
    sender.wait_for_log("says: cannot write a scratch folder");
    let _sound = worker(&machines[1], "1");
    assert_eq!(sender.wait(), Some(0));
}

#[test]
#[ignore = "needs nats-server"]
fn a_damaged_file_in_a_workers_cache_is_fetched_again() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (teacher, machine) = (Teacher::with_tests(&server, 1), judging_machine(&server, ""));
    let _worker = worker(&machine, "1");
    assert_eq!(verdicts(&teacher.hand_in("add.sh", ADD).judge(&[])), ["add.sh AC"]);

    let paths = machine.files(".cache").into_iter().map(|it| machine.path(format!(".cache/{it}")));
    let mut contents = paths.map(|path| (std::fs::read(&path).unwrap(), path));
    let (mut input, path) = contents.find(|(bytes, _)| bytes.starts_with(b"1 1\n")).unwrap();
    input[0] = b'7';
    std::fs::write(path, input).unwrap();
    assert_eq!(verdicts(&teacher.judge(&["--force"])), ["add.sh AC"]);
}
