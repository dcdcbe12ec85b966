//! A real nats-server on loopback, and the machines that use it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::Value;

use super::common::daemon::Daemon;
use super::common::*;

pub(crate) const JOBS: &str = "SOLVERD_JOBS";
pub(crate) const FILES: &str = "OBJ_SOLVERD_FILES";

pub(crate) struct Server<'a> {
    _process: Daemon<'a>,
    pub(crate) port: String,
    monitor: String,
}

impl<'a> Server<'a> {
    /// Port `-1` is any free one.
    pub(crate) fn start(workdir: &'a Workdir, port: &str, flags: &[&str]) -> Self {
        let mut command = workdir.program("nats-server");
        command
            .args(["-a", "127.0.0.1", "-p", port, "-m", "-1", "-js", "-sd", "store"])
            .args(flags);
        let process = Daemon::spawn(workdir, &mut command);
        process.wait_for_log("Server is ready");
        let log = process.log();
        let port = |label| log.split(label).nth(1).unwrap().lines().next().unwrap().to_owned();
        Self {
            port: port("connections on 127.0.0.1:"),
            monitor: port("monitor on 127.0.0.1:"),
            _process: process,
        }
    }

    /// Three servers of one NATS cluster, and the keys of `[cluster]` that use them all.
    pub(crate) fn three(homes: &'a [Workdir; 3]) -> (Vec<Self>, String) {
        let routes = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let routes = routes.map(|port| format!("nats://{}", port.local_addr().unwrap()));
        let start = |n: usize| {
            let (name, all) = (format!("s{n}"), routes.join(","));
            let flags =
                ["-n", &name, "--cluster_name", "c", "--cluster", &routes[n], "--routes", &all];
            Self::start(&homes[n], "-1", &flags)
        };
        let servers: Vec<_> = (0..3).map(start).collect();
        let urls: Vec<_> =
            servers.iter().map(|one| format!("nats://127.0.0.1:{}", one.port)).collect();
        (servers, format!("url = {urls:?}\nreplicas = 3"))
    }

    /// Kills that one of [`Self::three`] which leads the work queue.
    pub(crate) fn kill_the_leader(servers: &mut Vec<Self>) {
        let leads = |(n, server): (usize, &Self)| {
            server.streams()[JOBS]["cluster"]["leader"] == format!("s{n}")
        };
        drop(servers.remove(servers.iter().enumerate().position(leads).unwrap()));
    }

    /// A machine that has the problem `p`, if it has a `script` for it.
    pub(crate) fn machine(&self, script: Option<&str>, keys: &str) -> Workdir {
        let workdir = Workdir::new();
        let command = script.map_or("", |script| {
            workdir.script("p", script);
            "command = ['./p']"
        });
        let cluster = format!("[cluster]\nurl = 'nats://127.0.0.1:{}'\n{keys}", self.port);
        workdir.write(
            "config.toml",
            format!("watch.settle = '50ms'\n[problems.p]\n{command}\n{cluster}"),
        );
        workdir
    }

    /// What it knows of each stream, by the streams' names.
    pub(crate) fn streams(&self) -> BTreeMap<String, Value> {
        let state = self.page("jsz?consumers=1&config=1");
        let accounts = state["account_details"].as_array().into_iter().flatten();
        let streams = accounts.filter_map(|account| account["stream_detail"].as_array()).flatten();
        streams
            .map(|stream| (stream["name"].as_str().unwrap().to_owned(), stream.clone()))
            .collect()
    }

    /// How many bytes it has had from its clients, and how many it has sent to them.
    pub(crate) fn traffic(&self) -> [u64; 2] {
        let counters = self.page("varz");
        ["in_bytes", "out_bytes"].map(|key| counters[key].as_u64().unwrap())
    }

    /// Publishes as any client could, and returns the first line of the reply if the subject has one.
    pub(crate) fn request(&self, subject: &str, payload: &str) -> String {
        let mut nats = TcpStream::connect(format!("127.0.0.1:{}", self.port)).unwrap();
        let greeting = r#"CONNECT {"verbose":false,"headers":true,"no_responders":true}"#;
        write!(
            nats,
            "{greeting}\r\nSUB me 1\r\nPUB {subject} me {}\r\n{payload}\r\nPING\r\n",
            payload.len()
        )
        .unwrap();
        let has_reply = !subject.starts_with("solverd.wanted");
        let mut lines = BufReader::new(nats).lines().map(Result::unwrap);
        lines.find(|line| line.contains(if has_reply { "MSG me" } else { "PONG" }));
        if has_reply { lines.next().unwrap() } else { String::new() }
    }

    fn page(&self, path: &str) -> Value {
        let mut http = TcpStream::connect(format!("127.0.0.1:{}", self.monitor)).unwrap();
        let mut page = String::new();
        write!(http, "GET /{path} HTTP/1.0\r\n\r\n").unwrap();
        http.read_to_string(&mut page).unwrap();
        serde_json::from_str(page.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    #[track_caller]
    pub(crate) fn wait_until_the_queue_is_empty(&self) {
        let is_empty =
            || self.streams().get(JOBS).is_some_and(|queue| queue["state"]["messages"] == 0);
        assert!(eventually(is_empty), "{:?}", self.streams());
    }
}

/// Its turns are short, so that the results of a brief run come in bit by bit.
pub(crate) fn worker<'a>(machine: &'a Workdir, slots: &str) -> Daemon<'a> {
    let mut command = machine.command(&["worker", "--config", "config.toml", "--workers", slots]);
    Daemon::start_with(machine, command.env("FAILPOINTS", "short-turns=return"))
}
