//! Servers as operators set them up: with passwords, in threes, and with little room.

use super::common::daemon::Daemon;
use super::common::*;
use super::school::*;
use super::server::{FILES, JOBS, Server, worker};

/// A machine on which `p` copies its input, with `keys` as its whole `[cluster]` table.
fn machine(keys: &str) -> Workdir {
    let workdir = Workdir::new();
    workdir.script("p", "sleep 0.05; cat");
    workdir.write("config.toml", format!("problems.p.command = ['./p']\n[cluster]\n{keys}"));
    workdir
}

/// The value of `key` in the config of each stream.
fn of_streams(server: &Server, key: &str) -> Vec<i64> {
    server.streams().values().map(|stream| stream["config"][key].as_i64().unwrap()).collect()
}

#[test]
#[ignore = "needs nats-server"]
fn a_password_in_the_url_is_decoded() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &["--user", "m@e", "--pass", "p@ss/w:rd^%"]);
    let both =
        machine(&format!("url = 'nats://m%40e:p%40ss%2Fw%3Ard^%25@127.0.0.1:{}'", server.port));
    let (_worker, daemon) = (worker(&both, "1"), Daemon::start(&both));
    daemon.move_in("p.in", "1\n");
    assert_eq!(daemon.answer("p.out"), "1\n");
}

#[test]
#[ignore = "needs nats-server"]
fn three_servers_carry_on_when_one_is_killed() {
    let homes = [(); 3].map(|()| Workdir::new());
    let (mut servers, keys) = Server::three(&homes);
    let keys = format!("{keys}\njobs = 8");
    let (front, back) = (machine(&keys), machine(&keys));
    let text = |i: usize| format!("{i}\n").repeat(if i.is_multiple_of(10) { 400_000 } else { 1 });
    let (_worker, daemon) = (worker(&back, "2"), Daemon::start(&front));
    (0..60).for_each(|i| daemon.move_in(&format!("p-{i}.in"), text(i)));
    wait_until("some are archived", || front.files("spool/archive").len() >= 10);
    assert_eq!(of_streams(&servers[0], "num_replicas"), [3; 3]);

    Server::kill_the_leader(&mut servers);
    daemon.move_in("p-60.in", text(60));
    (0..=60).for_each(|i| assert!(daemon.answer(format!("p-{i}.out")) == text(i), "{i}"));
    assert_eq!(front.files("spool/quarantine"), NOTHING);
}

#[test]
#[ignore = "needs nats-server"]
fn a_class_is_judged_although_one_of_three_servers_is_killed() {
    let homes = [(); 3].map(|()| Workdir::new());
    let (mut servers, keys) = Server::three(&homes);
    let (teacher, back) =
        (Teacher::with_tests(&servers[0], 0), machine(&format!("{keys}\nsolutions = true")));
    teacher.0.write("config.toml", format!("[cluster]\n{keys}"));
    teacher.add_padded_tests(30, 300_000);
    for pupil in 1..=4 {
        let source = format!("sleep 0.1; read a b; echo $((a + b + (a == 3{pupil} - 3)))");
        teacher.hand_in(&format!("{pupil}.sh"), &source);
    }
    let _workers = [(); 2].map(|()| worker(&back, "1"));
    let mut sender = teacher.begin(&[]);
    sender.wait_until("some results are in", || teacher.results_so_far() >= 20);
    Server::kill_the_leader(&mut servers);
    assert!(teacher.results_so_far() < 120);
    assert_eq!(sender.wait(), Some(1), "{}", sender.log());
    let report = teacher.last_report();
    assert_eq!(verdicts(&report), ["1.sh WA", "2.sh WA", "3.sh WA", "4.sh AC"]);
    let failing = all(&report, "solutions").iter().filter_map(|row| row["failing_test"].as_str());
    assert_eq!(failing.collect::<Vec<_>>(), ["28", "29", "30"]);
}

#[test]
#[ignore = "needs nats-server"]
fn tests_that_are_larger_than_the_server_pass_through_it() {
    let home = Workdir::new();
    home.write("small.conf", "jetstream { max_file_store: 4MB }");
    let server = Server::start(&home, "-1", &["-c", "small.conf"]);
    let (teacher, back) = (Teacher::with_tests(&server, 0), judging_machine(&server, ""));
    let _worker = worker(&back, "2");
    teacher.add_padded_tests(12, 1 << 20);
    teacher.hand_in("a.sh", ADD).hand_in("b.sh", "echo 2");
    assert_eq!(verdicts(&teacher.judge(&[])), ["a.sh AC", "b.sh WA"]);

    // Each of these would fit by itself.
    teacher.add_padded_tests(1, 2 << 20);
    teacher.0.write("sum/1.ans", format!("2{}", " ".repeat(2 << 20)));
    finish(&mut teacher.command(&[]), b"").fails(3, "no room for the 4.0 MiB");
}

#[test]
#[ignore = "needs nats-server"]
fn an_account_that_demands_a_size_for_streams_gets_one() {
    let home = Workdir::new();
    let limits = "jetstream: { max_file: 20MB, max_bytes_required: true }";
    home.write(
        "strict.conf",
        format!("accounts: {{ A: {{ {limits}, users: [{{user: a, password: a}}] }} }}"),
    );
    let server = Server::start(&home, "-1", &["-c", "strict.conf"]);
    for (keys, sizes) in [("", [12 << 20, 6 << 20]), ("max_bytes = '4 MiB'", [4 << 20; 2])] {
        let both = machine(&format!("url = 'nats://a:a@127.0.0.1:{}'\n{keys}", server.port));
        let (_worker, daemon) = (worker(&both, "1"), Daemon::start(&both));
        daemon.move_in("p.in", "1\n");
        assert_eq!(daemon.answer("p.out"), "1\n");
        assert_eq!(
            [FILES, JOBS].map(|name| server.streams()[name]["config"]["max_bytes"].clone()),
            sizes
        );
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_full_server_or_stream_only_slows_the_sender() {
    for (room, keys) in [("4MB", ""), ("1GB", "max_bytes = '4 MiB'")] {
        let home = Workdir::new();
        home.write("small.conf", format!("jetstream {{ max_file_store: {room} }}"));
        let server = Server::start(&home, "-1", &["-c", "small.conf"]);
        let both = machine(&format!("url = 'nats://127.0.0.1:{}'\n{keys}", server.port));
        let text = |i: usize| format!("{i:02}\n").repeat(400_000);
        (0..12).for_each(|i| drop(both.write(format!("set/p-{i}.in"), text(i))));
        let _worker = worker(&both, "2");
        let ran = both.run(&["batch", "set", "--config", "config.toml"]);
        assert!(ran.code == 0 && !ran.stderr.contains("cannot use"), "{ran:?}");
        (0..12).for_each(|i| assert!(both.read(format!("solverd-out/set/p-{i}.out")) == text(i)));
        server.wait_until_the_queue_is_empty();
    }
}
