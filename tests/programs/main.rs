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

use common::{Ran, Sandbox, assert_contains, finish};

const SUM: &str = "read a b; echo $((a + b))";

/// A sandbox whose config has the problem `sum`, solved by `script`, with `keys` in its table.
fn problem(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("sum", script);
    sandbox.write("config.toml", format!("[problems.sum]\ncommand = ['./sum']\n{keys}\n"));
    sandbox
}

/// `solverd ARGS` with the sandbox's config, and with its scratch folders under `tmp/`.
fn solverd(sandbox: &Sandbox, args: &[&str]) -> Command {
    fs::create_dir_all(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command(args);
    command.env("SOLVERD_CONFIG", "config.toml").env("TMPDIR", sandbox.path("tmp"));
    command
}

fn scratch_folders(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.path("tmp")).unwrap().count()
}

#[track_caller]
fn solve(sandbox: &Sandbox, input: impl AsRef<[u8]>) -> Ran {
    let ran = finish(&mut solverd(sandbox, &["solve", "--problem", "sum"]), input.as_ref());
    assert_eq!(scratch_folders(sandbox), 0, "{ran:?}");
    ran
}

#[track_caller]
fn answer(sandbox: &Sandbox, input: impl AsRef<[u8]>) -> String {
    let ran = solve(sandbox, input);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout
}
