//! How a `[problems.NAME]` table is read.

use super::*;

#[test]
fn a_mistake_is_reported_with_its_line() {
    let sandbox = problem(SUM, "");
    sandbox.write("plain", "");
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
        ("sum]\ncommand = ['./sum']\ndepends = ['gone']", "cannot find"),
        ("sum]\ncommand = ['./sum']\nchecker = { command = ['./x'], protocol = 'kattis' }", "/x"),
        ("sum]\ncommand = ['./sum']\nchecker = { command = ['./sum'], protocol = 'x' }", "testlib"),
        ("keys]\ncommand = ['./sum']", "keys"),
        ("Treasure]\ncommand = ['./sum']", "Treasure"),
    ] {
        sandbox.write("config.toml", format!("[problems.{table}\n"));
        let ran = solve(&sandbox, "1 2\n");
        ran.fails(2, reason);
        assert_contains(&ran.stderr, "config.toml:");
    }
}

#[test]
fn paths_start_at_the_config_wherever_solverd_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("etc/sum.sh", SUM);
    sandbox.write("etc/config.toml", "[problems.sum]\ncommand = ['sh', 'sum.sh']");
    let args = ["solve", "--config", "etc/config.toml", "--problem", "sum"];
    assert_eq!(sandbox.run_with_stdin(&args, "1 2\n").stdout, "3\n");
}

#[test]
fn a_config_that_came_with_a_test_set_runs_nothing_unasked() {
    let sandbox = problem(r#"touch "$HERE/ran""#, "");
    sandbox.write("set/sum-1.in", "1 2\n");
    assert_eq!(sandbox.run(&["solve", "set/sum-1.in"]).code, 1);
    assert_eq!(sandbox.run(&["batch", "set"]).code, 1);
    assert!(!sandbox.path("ran").exists());
}
