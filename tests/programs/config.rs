//! How a `[problems.NAME]` table is read.

use super::*;

#[test]
fn a_mistake_is_reported_with_its_line() {
    let workdir = problem(SUM, "");
    workdir.write("plain", "");
    for (table, reason) in [
        ("sum]\ncommand = ['./gone']", "cannot find the program"),
        ("sum]\ncommand = ['no-such-program']", "on PATH"),
        ("sum]\ncommand = ['plain']", r#"write "./plain""#),
        ("sum]\ncommand = ['./plain']", "not an executable file"),
        ("sum]\ncommand = ['sh sum']", "there is no shell"),
        ("sum]\ncommand = ['sh', 'gone.sh']", "gone.sh"),
        ("sum]\ncommand = ['sh', \"\\u0000\"]", "zero byte"),
        ("sum]\ncommand = []", "expected a command"),
        ("sum]\ncommand = ['./sum']\nmemory = 'lots'", "expected a size"),
        ("sum]\ncommand = ['./sum']\nmemory = 256", "no program can run in 256 bytes"),
        ("sum]\ncommand = ['./sum']\nmemory = '262144'", "no program can run in 262144 bytes"),
        ("sum]\ncommand = ['./sum']\ncpu_time = 2", "expected a duration"),
        ("sum]\ncommand = ['./sum']\ntolerance = -1", "a tolerance that is not negative"),
        ("sum]\ncommand = ['./sum']\ntolerance = nan", "a tolerance that is not negative"),
        ("sum]\ncommand = ['./sum']\ndepends = ['gone']", "cannot find /"),
        (
            "sum]\ncommand = ['./sum']\nchecker = { command = ['./x'], protocol = 'kattis' }",
            "cannot find the program",
        ),
        (
            "sum]\ncommand = ['./sum']\nchecker = { command = ['./sum'], protocol = 'x' }",
            "expected one of `testlib`, `kattis`, `cms`",
        ),
        ("keys]\ncommand = ['./sum']", "the name `keys` is taken"),
        ("Treasure]\ncommand = ['./sum']", "the name `Treasure` is taken"),
    ] {
        workdir.write("config.toml", format!("[problems.{table}\n"));
        let ran = solve(&workdir, "1 2\n");
        ran.fails(2, "config.toml:");
        // The lines below the first quote the config, and so hold any word of it.
        assert_contains(ran.stderr.lines().next().unwrap(), reason);
    }
}

#[test]
fn a_table_with_tests_needs_no_command_and_may_bear_a_built_in_name() {
    let workdir = problem(SUM, "[problems.clubs]\ntests = '.'\n[problems.guess]\npackage = '.'");
    let solve = |name| finish(&mut solverd(&workdir, &["solve", "--problem", name]), b"1\n0\n");
    assert_eq!(solve("clubs").exits(0), "1\n");
    solve("guess").fails(2, "unknown problem");
}

#[test]
fn paths_start_at_the_config_wherever_solverd_runs() {
    let workdir = Workdir::new();
    workdir.write("etc/sum.sh", SUM);
    workdir.write("etc/config.toml", "[problems.sum]\ncommand = ['sh', 'sum.sh']");
    let args = ["solve", "--config", "etc/config.toml", "--problem", "sum"];
    assert_eq!(workdir.run_with_stdin(&args, "1 2\n").stdout, "3\n");
}

#[test]
fn a_config_that_came_with_a_test_set_runs_nothing_unasked() {
    let workdir = problem(r#"touch "$HERE/ran""#, "");
    workdir.write("set/sum-1.in", "1 2\n");
    assert_eq!(workdir.run(&["solve", "set/sum-1.in"]).code, 1);
    assert_eq!(workdir.run(&["batch", "set"]).code, 1);
    assert!(!workdir.path("ran").exists());
}
