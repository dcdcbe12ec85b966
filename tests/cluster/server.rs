//! A real nats-server on loopback, and the machines that use it.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use super::common::daemon::Daemon;
use super::common::*;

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

    pub(crate) fn streams(&self) -> Value {
        self.page("jsz?consumers=1&config=1")
    }

    /// How many bytes it has passed on to its clients.
    pub(crate) fn bytes_sent(&self) -> u64 {
        self.page("varz")["out_bytes"].as_u64().unwrap()
    }

    fn page(&self, path: &str) -> Value {
        let mut http = TcpStream::connect(format!("127.0.0.1:{}", self.monitor)).unwrap();
        let mut page = String::new();
        write!(http, "GET /{path} HTTP/1.0\r\n\r\n").unwrap();
        http.read_to_string(&mut page).unwrap();
        serde_json::from_str(page.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    #[track_caller]
    pub(crate) fn wait_until_empty(&self) {
        let is_empty = |state: Value| state["messages"] == 0 && state["storage"] == 0;
        assert!(eventually(|| is_empty(self.streams())), "{}", self.streams());
    }
}

pub(crate) fn worker<'a>(machine: &'a Workdir, slots: &str) -> Daemon<'a> {
    Daemon::start_with(
        machine,
        &mut machine.command(&["worker", "--config", "config.toml", "--workers", slots]),
    )
}
