//! The `solverd` command.

#[cfg(own_start)]
#[path = "sys/start.rs"]
mod start;

fn main() -> std::process::ExitCode {
    solverd::run()
}
