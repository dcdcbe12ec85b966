//! Servers as operators set them up: with passwords, in threes, and with little room.

use std::net::TcpListener;

use super::common::daemon::Daemon;
use super::common::*;
use super::server::{Server, worker};

/// A machine on which `p` copies its input, with `keys` as its whole `[cluster]` table.
fn machine(keys: &str) -> Workdir {
    let workdir = Workdir::new();
    workdir.script("p", "sleep 0.05; cat");
    workdir.write("config.toml", format!("problems.p.command = ['./p']\n[cluster]\n{keys}"));
    workdir
}

/// The value of `key` in the config of each stream.
fn of_streams(server: &Server, key: &str) -> Vec<i64> {
    let state = server.streams();
    let accounts = state["account_details"].as_array().into_iter().flatten();
    let streams = accounts.filter_map(|account| account["stream_detail"].as_array()).flatten();
    streams.map(|stream| stream["config"][key].as_i64().unwrap()).collect()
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
    let routes = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let routes = routes.map(|port| format!("nats://{}", port.local_addr().unwrap()));
    let start = |n: usize| {
        let (name, all) = (format!("s{n}"), routes.join(","));
        let flags = ["-n", &name, "--cluster_name", "c", "--cluster", &routes[n], "--routes", &all];
        Server::start(&homes[n], "-1", &flags)
    };
    let mut servers: Vec<_> = (0..3).map(start).collect();
    let urls: Vec<_> = servers.iter().map(|it| format!("nats://127.0.0.1:{}", it.port)).collect();
    let keys = format!("url = {urls:?}\nreplicas = 3\njobs = 8");
    let (front, back) = (machine(&keys), machine(&keys));
    let text = |i: usize| format!("{i}\n").repeat(if i.is_multiple_of(10) { 400_000 } else { 1 });
    let (_worker, daemon) = (worker(&back, "2"), Daemon::start(&front));
    (0..60).for_each(|i| daemon.move_in(&format!("p-{i}.in"), text(i)));
    wait_until("some are archived", || front.files("spool/archive").len() >= 10);
    assert_eq!(of_streams(&servers[0], "num_replicas"), [3, 3]);

    let leads_the_queue = |(n, server): (usize, &Server)| {
        let state = server.streams();
        let streams = state["account_details"][0]["stream_detail"].as_array().unwrap();
        let queue = streams.iter().find(|stream| stream["name"] == "SOLVERD_V1_JOBS").unwrap();
        queue["cluster"]["leader"] == format!("s{n}")
    };
    let leader = servers.iter().enumerate().position(leads_the_queue).unwrap();
    drop(servers.remove(leader));
    daemon.move_in("p-60.in", text(60));
    (0..=60).for_each(|i| assert!(daemon.answer(format!("p-{i}.out")) == text(i), "{i}"));
    assert_eq!(front.files("spool/quarantine"), NOTHING);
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
    for (keys, size) in [("", 10 << 20), ("max_bytes = '4 MiB'", 4 << 20)] {
        let both = machine(&format!("url = 'nats://a:a@127.0.0.1:{}'\n{keys}", server.port));
        let (_worker, daemon) = (worker(&both, "1"), Daemon::start(&both));
        daemon.move_in("p.in", "1\n");
        assert_eq!(daemon.answer("p.out"), "1\n");
        assert_eq!(of_streams(&server, "max_bytes"), [size, size]);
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
        server.wait_until_empty();
    }
}
