//! `solverd stress`, on solutions that are shell scripts or Python, or else C++.

#[path = "../common/mod.rs"]
mod common;

mod built_in;
mod faults;
mod other;

use common::*;

/// Prints a count and that many numbers below 1000, which its seed chooses.
const GENERATOR: &str = r#"n=$(($1 % 7 + 4)) x=$1; echo $n; set --
while [ $# -lt $n ]; do x=$(((x * 7919 + 13) % 1000)); set -- "$@" $x; done; echo "$@""#;

const VALIDATOR: &str = r#"read n && read line && ! read more || exit 3; set -- $line
[ "$n" = $# ] && [ $# -gt 0 ] || exit 3"#;

const SUM: &str = "read n; read line; s=0; for x in $line; do s=$((s + x)); done; echo $s";

/// Keeps the sum in 11 bits.
const OVERFLOWS: &str =
    "read n; read line; s=0; for x in $line; do s=$(((s + x) % 2048)); done; echo $s";

/// A folder with the scripts `gen`, `valid` and `ref` of the problem of adding numbers, and `mine`.
fn adding(solution: &str) -> Workdir {
    let workdir = Workdir::new();
    for (name, body) in [("gen", GENERATOR), ("valid", VALIDATOR), ("ref", SUM), ("mine", solution)]
    {
        workdir.script(name, body);
    }
    workdir
}

/// `solverd stress` with the words of `line`. Unless they say otherwise, no time runs out.
fn command(workdir: &Workdir, line: &str) -> std::process::Command {
    let mut command = workdir.command(&["stress"]);
    command.args(line.split(' ')).env("XDG_CACHE_HOME", workdir.path("cache"));
    for flag in ["--for", "--shrink-for"].into_iter().filter(|flag| !line.contains(flag)) {
        command.args([flag, "10m"]);
    }
    command
}

fn stress(workdir: &Workdir, line: &str) -> Ran {
    finish(&mut command(workdir, line), b"")
}
