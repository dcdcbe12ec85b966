//! `limits.in_flight`, which the daemon's inputs, its sets and `batch` all keep to.

use super::sets::zip;
use super::*;

/// A file of this many clubs has 1.2 MB, and takes about 10 MB to solve.
const MANY_CLUBS: usize = 600_000;
const FILES: usize = 9;

/// Room for one of those files, and what the process may hold besides.
const BUDGET: &str = "32 MiB";
const MOST_MIB: usize = 32 + 40;

/// The peak memory in MiB of `solverd ARGS`, on a worker for each of the files that `lay_out` writes.
fn peak(in_flight: &str, args: &[&str], lay_out: impl Fn(&Workdir, &str)) -> usize {
    let workdir = configured(&format!(
        "limits.in_flight = '{in_flight}'\nwork.workers = {FILES}\n\
         watch.sets = true\nwatch.settle = '1ms'"
    ));
    let (input, answer) = free_clubs(MANY_CLUBS);
    lay_out(&workdir, &input);
    let mut command = workdir.command(args);
    command.args(["--config", "config.toml"]).stdout(std::process::Stdio::null());
    let mut run = Daemon::spawn(&workdir, &mut command);
    let status = format!("/proc/{}/status", run.pid());
    let peak_so_far = || {
        let status = fs::read_to_string(&status).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<usize>().ok()
    };
    let mut peak = 0;
    wait_until("it ends", || {
        peak = peak_so_far().unwrap_or(peak);
        run.has_exited()
    });
    assert_eq!(run.wait(), Some(0), "{}", run.log());
    let answers = workdir.files("").into_iter().filter(|name| name.ends_with(".out"));
    assert_eq!(answers.filter(|name| workdir.read(name) == answer).count(), FILES);
    peak >> 10
}

#[track_caller]
fn assert_bounded(args: &[&str], lay_out: impl Fn(&Workdir, &str)) {
    let [bounded, control] = [BUDGET, "1 GiB"].map(|limit| peak(limit, args, &lay_out));
    assert!(bounded < MOST_MIB && control > MOST_MIB, "{bounded} MiB, and {control} with no bound");
}

fn inputs(workdir: &Workdir, input: &str) {
    (0..FILES).for_each(|file| drop(workdir.write(format!("spool/inbox/{file}.in"), input)));
}

#[test]
fn the_daemon_keeps_to_the_budget() {
    assert_bounded(&["watch", "--once"], inputs);
}

#[test]
fn batch_keeps_to_the_budget() {
    assert_bounded(&["batch", "spool/inbox"], inputs);
}

#[test]
fn sets_share_the_budget_with_each_other_and_with_inputs() {
    assert_bounded(&["watch", "--once"], |workdir, input| {
        workdir.write("spool/inbox/0.in", input);
        let set = zip(&[("1.in", input)]);
        (1..FILES).for_each(|file| drop(workdir.write(format!("spool/inbox/{file}.zip"), &set)));
    });
}

#[test]
fn files_that_need_more_than_the_budget_are_answered_one_at_a_time() {
    assert!(peak("1 MiB", &["watch", "--once"], inputs) < MOST_MIB);
    assert!(peak("1 MiB", &["batch", "spool/inbox"], inputs) < MOST_MIB);
}
