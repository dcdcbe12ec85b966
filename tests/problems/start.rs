//! `solve` and `check` skip the set-up of Rust's runtime, and must behave as if they had not.

use crate::common::*;

#[test]
fn a_reader_that_has_gone_does_not_kill_the_process() {
    let workdir = Workdir::new();
    workdir.write("clubs.in", CLUBS);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = workdir.command(&["solve", "clubs.in"]).stdout(writer).status().unwrap();
    assert_eq!(status.code(), Some(0));
}

#[test]
fn a_closed_standard_input_reads_as_empty() {
    let workdir = Workdir::new();
    let mut shell = workdir.program("sh");
    finish(shell.args(["-c", r#"exec "$0" solve <&-"#, BINARY]), b"").fails(1, "the file is empty");
}

#[test]
fn a_panic_of_the_solver_is_still_caught() {
    let workdir = Workdir::new();
    let mut solve = workdir.command(&["solve"]);
    finish(solve.env("FAILPOINTS", "engine-solve=panic(oops)"), CLUBS.as_bytes())
        .fails(1, "the solver panicked: oops");
}

/// A new use of a function of libm needs its line in `src/sys/start.rs`.
#[test]
#[cfg(all(own_start, target_arch = "x86_64"))]
fn only_the_c_library_is_loaded() {
    let workdir = Workdir::new();
    let listed = finish(workdir.command(&[]).env("LD_TRACE_LOADED_OBJECTS", "1"), b"");
    let libraries = listed.exits(0).lines().filter_map(|line| line.trim().split_once(" => "));
    assert_eq!(libraries.map(|(name, _)| name).collect::<Vec<_>>(), ["libc.so.6"]);
}
