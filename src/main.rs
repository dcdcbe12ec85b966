//! The `solverd` command.

fn main() -> std::process::ExitCode {
    solverd::run()
}
