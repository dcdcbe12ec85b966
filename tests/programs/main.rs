//! Users' own programs, through `solve`, `watch` and `batch`.

#[path = "../common/mod.rs"]
mod common;

mod batch;
mod check;
mod config;
mod languages;
mod lifetime;
mod limits;
mod manual;
mod solve;
mod watch;

use std::fs;
use std::process::Command;

use common::{Ran, Workdir, assert_contains, finish};

const SUM: &str = "read a b; echo $((a + b))";

/// A workdir whose config has the problem `sum`, solved by `script`, with `keys` in its table.
fn problem(script: &str, keys: &str) -> Workdir {
    let workdir = Workdir::new();
    workdir.script("sum", script);
    workdir.write("config.toml", format!("[problems.sum]\ncommand = ['./sum']\n{keys}\n"));
    workdir
}

/// `solverd ARGS` with the workdir's config, and with its scratch folders under `tmp/`.
fn solverd(workdir: &Workdir, args: &[&str]) -> Command {
    fs::create_dir_all(workdir.path("tmp")).unwrap();
    let mut command = workdir.command(args);
    command.env("SOLVERD_CONFIG", "config.toml").env("TMPDIR", workdir.path("tmp"));
    command
}

fn scratch_folders(workdir: &Workdir) -> usize {
    fs::read_dir(workdir.path("tmp")).unwrap().count()
}

#[track_caller]
fn solve(workdir: &Workdir, input: impl AsRef<[u8]>) -> Ran {
    let ran = finish(&mut solverd(workdir, &["solve", "--problem", "sum"]), input.as_ref());
    assert_eq!(scratch_folders(workdir), 0, "{ran:?}");
    ran
}

#[track_caller]
fn answer(workdir: &Workdir, input: impl AsRef<[u8]>) -> String {
    let ran = solve(workdir, input);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout
}
