//! The start of the process, and its standard streams.

use std::io::Read;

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

#[test]
fn the_command_is_placed_at_a_random_address() {
    const POSITION_INDEPENDENT: u16 = 3;
    let mut header = [0; 18];
    std::fs::File::open(BINARY).unwrap().read_exact(&mut header).unwrap();
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), POSITION_INDEPENDENT);
}
