//! `watch`, `status` and `retry`, on real folders.

#[path = "../common/mod.rs"]
mod common;

mod arrivals;
mod crashes;
mod disks;
mod files;
mod service;
mod status;

use std::fs;
use std::io::Write;

use common::daemon::Daemon;
use common::*;
use rustix::process::Signal;

/// A sandbox with this `config.toml`.
fn configured(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("config.toml", config);
    sandbox
}

/// A sandbox in which a bad file is not waited for.
fn hasty() -> Sandbox {
    configured("watch.settle = '20ms'")
}

fn once(sandbox: &Sandbox) -> Ran {
    sandbox.run(&["watch", "--once"])
}

/// The contents of the files in `folder` whose names start with `prefix`, the plain name first and
/// then the oldest.
fn versions(sandbox: &Sandbox, folder: &str, prefix: &str) -> Vec<String> {
    let names = sandbox.files(folder).into_iter().filter(|name| name.starts_with(prefix));
    names.map(|name| sandbox.read(format!("{folder}/{name}"))).collect()
}

#[track_caller]
fn assert_nothing_hidden(sandbox: &Sandbox) {
    let hidden: Vec<_> = sandbox.files("").into_iter().filter(|name| name.contains("/.")).collect();
    assert_eq!(hidden, NOTHING);
}
