//! A run that the machine may have failed has no verdict, and a program's own failure has one.

use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};

use super::attempts::LAYERS;
use super::*;

const TRACED_OR_NOT: [&str; 2] = [LAYERS[0], LAYERS[1]];

/// A folder with `shortages.c`, which is already built, so that only its runs meet a limit.
fn prepared() -> Workdir {
    let workdir = with_sum(&[("shortages.c", include_str!("shortages.c")), ("set/1.ans", "ok")]);
    finish(workdir.program("cc").args(["-pthread", "-o", "program", "shortages.c"]), b"").exits(0);
    fs::create_dir(workdir.path("tmp")).unwrap();
    workdir
}

/// Judges the program on `input` under `prefix`, a shell command that ends by starting its arguments.
fn run(workdir: &Workdir, prefix: &str, input: &str, fail_points: &str) -> Ran {
    workdir.write("set/1.in", input);
    let binary = if workdir.path("solverd").exists() { "./solverd" } else { BINARY };
    let script = format!(
        "{prefix} {binary} judge program --tests set --json --force --time 20s --workers 1"
    );
    let mut command = workdir.program("sh");
    command.args(["-c", &script]).env("TMPDIR", workdir.path("tmp"));
    finish(command.env("FAILPOINTS", fail_points).env("PATH", "/usr/bin:/bin"), b"")
}

fn verdict(ran: &Ran) -> Option<String> {
    let judgement: Value = serde_json::from_str(&ran.stdout).ok()?;
    judgement["solutions"][0]["verdict"]
        .as_str()
        .filter(|&verdict| verdict != "SKIP")
        .map(String::from)
}

#[track_caller]
fn assert_verdict(ran: &Ran, expected: &str) {
    assert_eq!(verdict(ran).as_deref(), Some(expected), "{ran:?}");
}

#[track_caller]
fn assert_blames_the_machine(ran: &Ran, cause: &str) {
    assert_eq!((verdict(ran), ran.code), (None, 3), "{ran:?}");
    assert_contains(&format!("{}{}", ran.stdout, ran.stderr), cause);
}

#[test]
fn a_low_hard_limit_is_the_machines_fault_and_a_low_soft_one_is_raised() {
    let workdir = prepared();
    for (option, value, input, cause) in [
        ("stack", 8 << 20, "stack 50", "limit on the stack is 8.0 MiB"),
        ("nofile", 64, "descriptors 100", "limit on open files is 64"),
        ("data", 150 << 20, "memory 200", "limit on data is 150.0 MiB"),
        ("fsize", 4 << 20, "file 8", "limit on file size is 4.0 MiB"),
        ("cpu", 1, "time 2", "limit on CPU time is 1 s"),
    ] {
        for fail_points in TRACED_OR_NOT {
            let ran = run(&workdir, &format!("prlimit --{option}={value}"), input, fail_points);
            assert_blames_the_machine(&ran, cause);
        }
        assert_verdict(&run(&workdir, &format!("prlimit --{option}={value}:"), input, ""), "AC");
    }
}

#[test]
fn a_limit_on_address_space_is_the_machines_fault() {
    let ran = run(&prepared(), "prlimit --as=2000000000", "memory 3000", "");
    assert_blames_the_machine(&ran, "limit on address space");
}

#[test]
fn a_crash_that_meets_none_of_the_low_limits_is_the_programs_own() {
    let limits = "prlimit --stack=8388608 --nofile=64 --as=4000000000 --fsize=4194304 --cpu=15";
    let workdir = prepared();
    assert_verdict(&run(&workdir, limits, "null 0", ""), "RTE");
    for fail_points in TRACED_OR_NOT {
        assert_verdict(&run(&workdir, limits, "complain 0", fail_points), "RTE");
        assert_verdict(&run(&workdir, limits, "stack 1", fail_points), "AC");
    }
}

#[test]
fn a_program_cannot_pose_as_the_machine() {
    let workdir = prepared();
    for input in [
        "signal-itself 9",
        "signal-itself 15",
        "limit-its-time 0",
        "orphan-a-child 0",
        "replace-its-threads 0",
    ] {
        for fail_points in TRACED_OR_NOT {
            assert_verdict(&run(&workdir, "", input, fail_points), "RTE");
        }
    }
}

#[test]
fn doctor_names_the_limits_that_are_too_low() {
    let workdir = Workdir::new();
    let doctor = |limits: &[&str]| {
        let mut command = workdir.program("prlimit");
        finish(command.args(limits).args(["env", "PATH=/nonexistent", BINARY, "doctor"]), b"")
            .stdout
    };
    let said = doctor(&["--stack=8388608", "--nofile=64"]);
    assert_contains(&said, "warning: the hard limit on the stack is 8.0 MiB");
    assert_contains(&said, "warning: the hard limit on open files is 64");
    assert!(!doctor(&["--stack=8388608:", "--nofile=64:"]).contains("limits:"));
}

/// The `sleep` that runs in a scratch folder of this test, if there is one.
fn sleeper(workdir: &Workdir) -> Option<Pid> {
    let is_ours = |process: &fs::DirEntry| {
        fs::read_link(process.path().join("cwd"))
            .is_ok_and(|cwd| cwd.starts_with(workdir.path("tmp")))
            && fs::read(process.path().join("comm")).is_ok_and(|name| name == b"sleep\n")
    };
    let process = fs::read_dir("/proc").unwrap().flatten().find(is_ours)?;
    Pid::from_raw(process.file_name().to_str()?.parse().ok()?)
}

const SLOW_COMPILER: [(&str, &str); 2] =
    [("a/build", "#!/bin/sh\nsleep 20; exit 1"), ("a/run", RIGHT)];

/// Judges `files`, and sends `signal` to each `sleep` of theirs that the supervisor has sampled.
fn judge_and_kill(files: &[(&str, &str)], signal: Signal, fail_points: &str) -> Ran {
    let workdir = with_sum(files);
    let mut command = command(&workdir, "a --tests sum/1.in --time 60s");
    let (mut last, mut sightings) = (None, 0);
    std::thread::scope(|scope| {
        let judging = scope.spawn(|| finish(command.env("FAILPOINTS", fail_points), b""));
        wait_until("every try has been killed", || {
            let found = sleeper(&workdir);
            sightings =
                if std::mem::replace(&mut last, found) == found { sightings + 1 } else { 0 };
            let _ = found.filter(|_| sightings > 50).map(|process| kill_process(process, signal));
            judging.is_finished()
        });
        judging.join().unwrap()
    })
}

#[test]
fn a_process_that_is_killed_from_outside_is_the_machines_fault() {
    let alone = [("a/run", "#!/bin/sh\nexec sleep 20")];
    for (files, signal, fail_points, cause) in [
        (&SLOW_COMPILER[..], Signal::KILL, LAYERS[0], "SIGKILL from outside"),
        (&SLOW_COMPILER, Signal::TERM, LAYERS[2], "SIGTERM from outside"),
        (&alone, Signal::KILL, LAYERS[3], "SIGKILL from outside"),
    ] {
        assert_blames_the_machine(&judge_and_kill(files, signal, fail_points), cause);
    }
}

#[test]
#[ignore = "needs Linux 6.15"]
fn a_compilers_helper_that_is_killed_is_seen_without_a_tracer() {
    for fail_points in [LAYERS[1], LAYERS[3]] {
        let ran = judge_and_kill(&SLOW_COMPILER, Signal::KILL, fail_points);
        assert_blames_the_machine(&ran, "SIGKILL from outside");
    }
}

#[test]
#[ignore = "needs root"]
fn a_limit_on_a_users_processes_is_the_machines_fault() {
    let workdir = prepared();
    finish(workdir.program("cp").args([BINARY, "solverd"]), b"").exits(0);
    for folder in ["", "tmp"] {
        fs::set_permissions(workdir.path(folder), fs::Permissions::from_mode(0o777)).unwrap();
    }
    // The limit counts all of a user's processes, so the user must have no others.
    let as_loner = |limit| {
        format!("setpriv --reuid=54329 --regid=54329 --clear-groups prlimit --nproc={limit}")
    };
    for fail_points in LAYERS {
        let ran = run(&workdir, &as_loner("40"), "processes 50", fail_points);
        assert_blames_the_machine(&ran, "limit on processes is 40");
        assert_verdict(&run(&workdir, &as_loner("40:"), "processes 50", fail_points), "AC");
        assert_verdict(&run(&workdir, &as_loner("40"), "limit-its-forks 0", fail_points), "RTE");
    }
}

#[test]
#[ignore = "needs root"]
fn a_cgroups_limit_on_tasks_is_the_machines_fault() {
    let workdir = prepared();
    let version_1 = std::path::Path::new("/sys/fs/cgroup/pids");
    let parent = if version_1.exists() { version_1 } else { version_1.parent().unwrap() };
    let cgroup = parent.join(format!("solverd-test-{}", std::process::id()));
    fs::create_dir(&cgroup).unwrap();
    fs::write(cgroup.join("pids.max"), "30").unwrap();
    let enter = format!("echo 0 >{}/cgroup.procs && exec", cgroup.display());
    let runs = TRACED_OR_NOT.map(|fail_points| {
        ["processes 50", "processes 5"].map(|input| run(&workdir, &enter, input, fail_points))
    });
    wait_until("the cgroup is empty", || fs::remove_dir(&cgroup).is_ok());
    for [many, few] in runs {
        assert_blames_the_machine(&many, "(`pids.max`) is 30");
        assert_verdict(&few, "AC");
    }
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_is_the_fault_of_whoever_has_filled_it() {
    let workdir = prepared();
    let on_disk = |ballast: u32| {
        format!(
            "unshare --mount sh -c 'mount -t tmpfs -o size=16m tmpfs tmp && \
             head -c {ballast}M /dev/zero >tmp/ballast && exec \"$@\"' sh"
        )
    };
    assert_verdict(&run(&workdir, &on_disk(0), "file 8", ""), "AC");
    assert_verdict(&run(&workdir, &on_disk(0), "file 20", ""), "OLE");
    assert_blames_the_machine(&run(&workdir, &on_disk(13), "file 8", ""), "No space left");
    assert_verdict(&run(&workdir, &on_disk(13), "complain 0", ""), "RTE");
}
