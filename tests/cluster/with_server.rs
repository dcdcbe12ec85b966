//! Each test has a server of its own, and each worker a folder of its own.

use rustix::process::Signal;

use super::common::daemon::Daemon;
use super::common::*;
use super::server::{JOBS, Server, worker};

#[test]
#[ignore = "needs nats-server"]
fn files_wait_for_the_server_and_a_worker_and_then_end_as_they_would_here() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (front, plain, special) =
        (server.machine(None, ""), server.machine(None, ""), server.machine(Some("cat"), ""));
    let port = server.port.clone();
    drop(server);

    let daemon = Daemon::start(&front);
    let (large, large_answer) = free_clubs(700_000);
    daemon.drop_file("clubs-large.in", large);
    daemon.drop_file("clubs.in", BROKEN);
    daemon.move_in("p.in", "1 2\n");
    daemon.wait_until_waiting("clubs-large.in", "cannot reach the NATS server");
    let server = Server::start(&home, &port, &[]);
    daemon.wait_until_waiting("clubs-large.in", "no worker for clubs");

    let first = worker(&plain, "2");
    assert!(daemon.answer("clubs-large.out") == large_answer);
    assert_contains(&daemon.quarantined("clubs.in"), "3 | 1 9");
    assert_contains(&front.read("spool/logs/clubs-large.log"), &format!(":{}\n", first.pid()));
    daemon.wait_until_waiting("p.in", "no worker for p");
    let mut second = worker(&special, "1");
    assert_eq!(daemon.answer("p.out"), "1 2\n");
    server.wait_until_the_queue_is_empty();
    second.stop();
}

#[test]
#[ignore = "needs nats-server"]
fn every_input_ends_with_one_answer_whatever_is_killed() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (front, back) =
        (server.machine(None, "jobs = 8"), server.machine(Some("sleep 0.1; cat"), ""));
    let text = |i: usize| format!("{i}\n").repeat(if i.is_multiple_of(10) { 600_000 } else { 1 });
    (0..90).for_each(|i| drop(front.write(format!("spool/inbox/p/{i}.in"), text(i))));
    let reach =
        |count| wait_until("more are archived", || front.files("spool/archive").len() >= count);

    let (doomed, _survivor, daemon) =
        (worker(&back, "2"), worker(&back, "2"), Daemon::start(&front));
    reach(10);
    drop(doomed);
    reach(30);
    let port = server.port.clone();
    drop(server);
    let server = Server::start(&home, &port, &[]);
    reach(55);
    drop(daemon);
    front.run(&["watch", "--once"]).exits(0);

    for i in 0..90 {
        assert!(front.read(format!("spool/outbox/p/{i}.out")) == text(i), "{i}");
    }
    assert_eq!(
        ["inbox", "outbox", "archive"].map(|it| front.files(format!("spool/{it}")).len()),
        [0, 90, 90]
    );
    // A killed NATS 2.9 brings back jobs that were acknowledged. No worker gets them, and they expire.
    let queue = || server.streams().remove(JOBS).unwrap();
    let is_done = |consumer: &serde_json::Value| {
        consumer["num_pending"] == 0 && consumer["num_ack_pending"] == 0
    };
    wait_until("no job is left to do", || is_done(&queue()["consumer_detail"][0]));
    assert!(server.streams().values().all(|stream| stream["config"]["max_age"].as_u64() > Some(0)));
}

#[test]
#[ignore = "needs nats-server"]
fn a_long_job_runs_once_and_a_late_result_is_harmless() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let front = server.machine(None, "");
    let slow = server.machine(Some(r#"echo run >>"$HERE/runs"; sleep 7; echo slow"#), "");
    let (daemon, frozen) = (Daemon::start(&front), worker(&slow, "2"));
    daemon.move_in("p.in", "1\n");
    assert_eq!((daemon.answer("p.out"), slow.read("runs")), ("slow\n".into(), "run\n".into()));

    daemon.move_in("p-2.in", "2\n");
    wait_until("it runs again", || slow.read("runs").lines().count() == 2);
    frozen.signal(Signal::STOP);
    let quick = server.machine(Some("echo quick"), "");
    let _quick = worker(&quick, "1");
    assert_eq!(daemon.answer("p-2.out"), "quick\n");
    frozen.signal(Signal::CONT);
    frozen.wait_until("it has finished too", || frozen.log().matches("solved").count() == 2);
    server.wait_until_the_queue_is_empty();
    assert_eq!(front.read("spool/outbox/p-2.out"), "quick\n");
}

#[test]
#[ignore = "needs nats-server"]
fn only_the_job_that_kills_its_workers_is_quarantined() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let script = r#"if grep -q killer; then kill -9 $(cat "$HERE/pid"); fi; sleep 0.5; echo fine"#;
    let (front, back) = (server.machine(None, ""), server.machine(Some(script), ""));
    let daemon = Daemon::start(&front);
    daemon.move_in("p-bystander.in", "bystander\n");
    daemon.move_in("p-killer.in", "killer\n");
    let is_over = || front.files("spool/inbox").is_empty();
    while !is_over() {
        let start = r#"echo $$ >pid; exec "$0" worker --config config.toml --workers 2"#;
        let mut worker = Daemon::spawn(&back, back.program("sh").args(["-c", start, BINARY]));
        wait_until("the worker dies", || is_over() || worker.has_exited());
    }
    assert_contains(&daemon.quarantined("p-killer.in"), "5 workers died");
    assert_eq!(daemon.answer("p-bystander.out"), "fine\n");
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_with_no_room_for_an_answer_is_not_the_fault_of_the_file() {
    let home = Workdir::new();
    home.write("small.conf", "jetstream { max_file_store: 2MB }");
    let server = Server::start(&home, "-1", &["-c", "small.conf"]);
    let (front, back) =
        (server.machine(None, ""), server.machine(Some("head -c 4000000 /dev/zero"), ""));
    let (worker, daemon) = (worker(&back, "1"), Daemon::start(&front));
    daemon.move_in("p.in", "1\n");
    daemon.wait_until_waiting("p.in", "no room for the 3.8 MiB");
    worker.wait_until("it has tried six times", || worker.log().matches("solved").count() >= 6);
    back.script("p", "echo small");
    assert_eq!(daemon.answer("p.out"), "small\n");
}

#[test]
#[ignore = "needs nats-server"]
fn a_batch_and_a_daemon_share_a_server() {
    let home = Workdir::new();
    let server = Server::start(&home, "-1", &[]);
    let (set, front, back) =
        (server.machine(None, ""), server.machine(None, ""), server.machine(Some("cat"), ""));
    let (_worker, daemon) = (worker(&back, "2"), Daemon::start(&front));
    for i in 0..40 {
        daemon.drop_file(format!("p/{i}.in"), format!("daemon {i}\n"));
        set.write(format!("p/{i}.in"), format!("batch {i}\n"));
        set.write(format!("p/{i}.ans"), format!("batch {}\n", i.max(1)));
    }
    let batch = || set.run(&["batch", "p", "--config", "config.toml"]);
    assert_contains(batch().exits(1), "39 match, 1 mismatch\n");
    (0..40).for_each(|i| assert_eq!(daemon.answer(format!("p/{i}.out")), format!("daemon {i}\n")));
    assert_contains(batch().exits(1), "(40 reused");
    back.script("p", "echo batch 1");
    assert_contains(batch().exits(1), "2 match, 38 mismatch\n");
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn credentials_and_tls_work_and_no_secret_is_shown() {
    let home = Workdir::new();
    let request = "req -x509 -newkey rsa:2048 -nodes -days 2";
    let leaf = "-CA ca.pem -CAkey ca.key \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for rest in [
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        &format!("-subj /CN=leaf -keyout leaf.key -out leaf.pem {leaf}"),
    ] {
        finish(home.program("openssl").args(request.split(' ')).args(rest.split(' ')), b"")
            .exits(0);
    }
    let flags = "--user me --pass hunter2 \
        --tlsverify --tlscert leaf.pem --tlskey leaf.key --tlscacert ca.pem";
    let server = Server::start(&home, "-1", &flags.split(' ').collect::<Vec<_>>());
    let machine = |password: &str| {
        let [ca, cert, key] = ["ca.pem", "leaf.pem", "leaf.key"].map(|name| home.path(name));
        let tls = format!("ca_file = {ca:?}\ncert_file = {cert:?}\nkey_file = {key:?}");
        server.machine(None, &format!("user = 'me'\npassword = '{password}'\n{tls}"))
    };
    let (back, right, wrong) = (machine("hunter2"), machine("hunter2"), machine("hunter3"));
    let _worker = worker(&back, "1");
    let [good, bad] = [&right, &wrong]
        .map(|it| Daemon::start_with(it, it.command(&["watch"]).env("RUST_LOG", "trace")));
    good.drop_file("clubs.in", CLUBS);
    bad.drop_file("clubs.in", CLUBS);
    assert_eq!(good.answer("clubs.out"), CLUBS_ANSWER);
    bad.wait_until_waiting("clubs.in", "authorization violation");
    let shown =
        [good.log(), bad.log(), bad.status().to_string(), right.read("spool/logs/clubs.log")]
            .concat();
    assert!(!shown.contains("hunter"), "{shown}");
}

#[test]
fn a_config_error_shows_no_secret() {
    for keys in [
        "url = 'nats://me:hunter2@['",
        "url = 'nats://me:hunter2@x",
        "url = ['x',\n'nats://me:hunter2@[']",
        "url = ['nats://me:hunter2@x', 22222]",
        "url = 'x'\npassword = hunter2",
        "url = 'x'\ntoken = 22222",
    ] {
        let workdir = Workdir::new();
        workdir.write("config.toml", format!("[cluster]\n{keys}\n"));
        let ran = workdir.run(&["watch"]);
        ran.fails(2, "config.toml");
        assert!(!ran.stderr.contains("hunter") && !ran.stderr.contains("22222"), "{}", ran.stderr);
    }
}
