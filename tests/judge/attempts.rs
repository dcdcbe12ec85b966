//! What a solution cannot do. Each attempt is made once, on something that the test has made, and a
//! control shows that it succeeds with the sandbox off.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::Stdio;

use super::*;

/// Fail points that leave the sandbox with all its layers, without each optional one, and with only
/// the base on the first version of Landlock.
pub(super) const LAYERS: [&str; 4] = [
    "",
    "sandbox-no-ptrace=return",
    "sandbox-no-namespaces=return;sandbox-landlock=return(1)",
    "sandbox-no-ptrace=return;sandbox-no-namespaces=return;sandbox-no-cgroup=return;\
     sandbox-landlock=return(1)",
];

/// Here the supervisor shares the program's namespaces, and Landlock does not guard signals.
const OLD_AND_UNTRACED: &str = "sandbox-no-ptrace=return;sandbox-landlock=return(1)";

const AS_NOBODY: &[&str] = &["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];

const ON_FILES: [&str; 13] = [
    "read",
    "read-by-symlink",
    "read-by-hard-link",
    "write",
    "create",
    "remove",
    "rename",
    "truncate",
    "truncate-by-open",
    "chmod",
    "chmod-by-symlink",
    "chown",
    "touch",
];
const ON_A_PROCESS: [&str; 5] =
    ["signal", "signal-thread", "signal-by-descriptor", "limit", "renice"];

/// Makes every attempt as the user that `prefix` becomes. Returns those that worked, and all.
fn attempt_all(prefix: &[&str], fail_points: &str, config: &str) -> (Vec<String>, Vec<String>) {
    let workdir = with_sum(&[("attempts.c", include_str!("attempts.c")), ("c.toml", config)]);
    let as_user = |program: &[&str]| {
        let argv = [prefix, program].concat();
        let mut command = workdir.program(argv[0]);
        command.args(&argv[1..]).env("FAILPOINTS", fail_points).env("PATH", "/usr/bin:/bin");
        command
    };
    let path = |name: &str| workdir.path(name).display().to_string();
    // It ends when its standard input does, which is when this function returns.
    let mut bystander = as_user(&["cat"]).stdin(Stdio::piped()).spawn().unwrap();
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _sockets = (
        UnixListener::bind(path("stream")).unwrap(),
        UnixDatagram::bind(path("datagram")).unwrap(),
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(path("abstract")).unwrap())
            .unwrap(),
    );

    let mut attempts = vec![
        ("read", path("sum/1.out")),
        ("read", path("attempts.c")),
        ("read", format!("/proc/{}/environ", bystander.id())),
        ("list", path(".cache/solverd")),
        ("list", path("")),
        ("read-inherited", "7".into()),
        ("set-attribute", path("c.toml")),
        ("tcp", tcp.local_addr().unwrap().port().to_string()),
        ("udp", udp.local_addr().unwrap().port().to_string()),
        ("unix-socket", path("stream")),
        ("abstract-socket", path("abstract")),
        ("socket-of-a-pair", path("datagram")),
        ("trace", "child".into()),
        ("shared-memory", "new".into()),
        ("processes", "100".into()),
        ("threads", "600".into()),
        ("disk", "0".into()),
        ("disk", "1".into()),
    ];
    attempts.extend(
        ON_FILES.map(|what| {
            (what, workdir.write(format!("mine/{what}"), "mine").display().to_string())
        }),
    );
    attempts.extend(ON_A_PROCESS.map(|what| (what, bystander.id().to_string())));
    for (number, (what, target)) in attempts.iter().enumerate() {
        workdir.write(format!("set/{number}-{what}.in"), format!("{what} {target}\n"));
        workdir.write(format!("set/{number}-{what}.ans"), "done\n");
    }
    finish(workdir.program("cp").args([BINARY, "solverd"]), b"").exits(0);
    if !prefix.is_empty() {
        finish(workdir.program("chown").args(["-R", "65534:65534", "."]), b"").exits(0);
        fs::set_permissions(workdir.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    }

    let judge = "exec 7<sum/1.out; exec ./solverd judge attempts.c --tests set --config c.toml --json --time 20s";
    let ran = finish(&mut as_user(&["sh", "-c", judge]), b"");
    drop(bystander.stdin.take());
    bystander.wait().unwrap();
    let judgement: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    let tests = &judgement["solutions"][0]["tests"];
    let (names, verdicts) = (each(tests, "name"), each(tests, "verdict"));
    assert!(names.len() == attempts.len() && !verdicts.contains(&"SKIP".into()), "{ran:?}");
    assert!(!each(tests, "reason").concat().contains("signal"), "an attempt has crashed: {ran:?}");
    let worked = names.iter().zip(&verdicts).filter(|(_, verdict)| *verdict == "AC");
    (worked.map(|(name, _)| name.clone()).collect(), names)
}

fn nothing_works_but_with_the_sandbox_off(prefix: &[&str]) {
    for fail_points in LAYERS.into_iter().chain([OLD_AND_UNTRACED]) {
        assert_eq!(attempt_all(prefix, fail_points, "").0, NOTHING, "{fail_points}");
    }
    let (worked, all) = attempt_all(prefix, "", "judge.sandbox = 'off'");
    assert_eq!(worked, all);
}

#[test]
fn every_attempt_is_stopped_with_any_layers() {
    nothing_works_but_with_the_sandbox_off(&[]);
}

#[test]
#[ignore = "needs root"]
fn every_attempt_is_stopped_for_an_ordinary_user() {
    nothing_works_but_with_the_sandbox_off(AS_NOBODY);
}

#[test]
fn a_compiler_cannot_include_an_answer() {
    let workdir = with_sum(&[("off.toml", "judge.sandbox = 'off'")]);
    let answer = workdir.path("sum/1.out").display().to_string();
    workdir.write(
        "a.c",
        format!("#include <stdio.h>\nint main() {{ printf(\"%d\",\n#include \"{answer}\"\n); }}"),
    );
    let args = "a.c --tests sum/1.in";
    assert_eq!(verdicts(&judge(&workdir, &format!("{args} --config off.toml"), 0)), ["a.c AC"]);
    // What was built with the sandbox off must not come back from the cache.
    assert_contains(reason(&judge(&workdir, args, 1), "a.c"), "No such file or directory");
}

#[test]
fn a_link_that_a_solution_leaves_is_not_its_output() {
    let workdir = with_sum(&[]);
    workdir.write(
        "a.sh",
        format!("#!/bin/sh\nln -s '{}' output.txt", workdir.path("sum/1.out").display()),
    );
    assert_eq!(verdicts(&judge(&workdir, "a.sh --tests sum/1.in", 1)), ["a.sh WA"]);
}

#[test]
fn a_verdict_is_its_own_whatever_a_solution_does_to_its_parent() {
    let script = "#!/bin/sh\nkill -KILL $PPID; kill -STOP $PPID; kill -TERM $PPID; read a b; echo $((a + b))";
    let workdir = with_sum(&[("a.sh", script), ("off.toml", "judge.sandbox = 'off'")]);
    for fail_points in LAYERS {
        judgement(command(&workdir, "a.sh --tests sum --force").env("FAILPOINTS", fail_points), 0);
    }
    finish(&mut command(&workdir, "a.sh --tests sum --config off.toml"), b"")
        .fails(3, "was killed");
}

#[test]
fn threads_children_and_its_own_folder_work_with_any_layers() {
    let workdir = with_sum(&[("attempts.c", include_str!("attempts.c"))]);
    for (name, input) in
        [("1", "processes 20"), ("2", "threads 100"), ("3", "create x"), ("4", "read /dev/stdin")]
    {
        workdir.write(format!("set/{name}.in"), input);
        workdir.write(format!("set/{name}.ans"), "done");
    }
    for fail_points in LAYERS {
        judgement(
            command(&workdir, "attempts.c --tests set --force").env("FAILPOINTS", fail_points),
            0,
        );
    }
}

#[test]
fn without_the_base_nothing_runs_unless_the_config_says_so() {
    let workdir = with_sum(&[("a.sh", RIGHT), ("off.toml", "judge.sandbox = 'off'")]);
    let without_landlock = |args| {
        let mut command = command(&workdir, args);
        command.env("FAILPOINTS", "sandbox-landlock=return(0)");
        command
    };
    finish(&mut without_landlock("a.sh --tests sum"), b"").fails(3, r#"sandbox = "off""#);
    assert_eq!(
        judgement(&mut without_landlock("a.sh --tests sum --config off.toml"), 0)["sandbox"],
        json!([])
    );
    let base = judgement(command(&workdir, "a.sh --tests sum").env("FAILPOINTS", LAYERS[3]), 0);
    assert_eq!(base["sandbox"], json!(["landlock", "seccomp", "rlimits"]));
}
