//! `problems` and `doctor`.

use super::*;

#[test]
fn problems_lists_them_and_shows_one() {
    let workdir = with_sum(&[("c.toml", "[problems.sum]\ntests = 'sum'\ncpu_time = '1s'")]);
    let problems =
        |args: &[&str]| workdir.run(&[&["problems", "--config", "c.toml"], args].concat());
    let list = problems(&[]);
    let names: Vec<_> = list.exits(0).lines().flat_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["keys", "bincoin", "clubs", "sum"]);
    assert_contains(problems(&["sum"]).exits(0), "CPU time: 1s");
    problems(&["chess"]).fails(2, "unknown problem");

    let shown = problems(&["Гуртки"]);
    let (input, output) = shown
        .exits(0)
        .split_once("Sample input:\n")
        .unwrap()
        .1
        .split_once("Sample output:\n")
        .unwrap();
    assert_eq!(workdir.run_with_stdin(&["solve", "--problem", "clubs"], input).exits(0), output);
}

#[test]
fn doctor_names_the_layers_and_the_languages_that_work() {
    let workdir = with_sum(&[(
        "config.toml",
        "[languages.x]\nextensions = ['x']\nrun = ['no-such-x', '{source}']",
    )]);
    let link = r#"mkdir bin && ln -s "$(command -v cc)" /bin/false bin"#;
    finish(workdir.program("sh").args(["-c", link]), b"").exits(0);
    let doctor = |fail_points| {
        let mut command = workdir.command(&["doctor"]);
        finish(command.env("FAILPOINTS", fail_points).env("PATH", workdir.path("bin")), b"")
    };
    let ran = doctor("");
    for part in ["config.toml", "landlock, seccomp, rlimits", "\nc: ", "\nmissing:    x"] {
        assert_contains(ran.exits(0), part);
    }
    assert!(!workdir.path("spool").exists());
    assert_contains(doctor("sandbox-landlock=return(0)").exits(3), "Landlock is missing");

    workdir.write("config.toml", "languages.c.compile = ['false']");
    assert_contains(doctor("").exits(3), "it is installed, but does not work");
    workdir.write("config.toml", "[languages.x]\nrun = ['cat']");
    doctor("").fails(2, "needs `extensions`");
}

#[test]
fn doctor_finds_tests_that_are_missing() {
    let config = "problems.sum.tests = 'sum'\nproblems.lost.tests = 'nowhere'";
    let workdir = with_sum(&[("config.toml", config)]);
    let ran = finish(workdir.command(&["doctor"]).env("PATH", ""), b"");
    assert_contains(ran.exits(3), "sum: 3 found");
    assert_contains(&ran.stdout, "lost: error: ");
}
