//! What a solution can learn of the files that it may not read, and of the runs before it.

use std::time::{Duration, SystemTime};

use super::attempts::LAYERS;
use super::*;

const WAYS_TO_A_SIZE: [&str; 7] =
    ["stat", "lstat", "statx", "as-if-empty", "descriptor", "own-link", "own-root"];

/// Whether `secrets.c` has `found` each file in each way, or it was `hidden`.
fn ask(questions: &[(&str, &str)], fail_points: &str) -> Vec<&'static str> {
    let files = [("secrets.c", include_str!("secrets.c")), ("tmp/other/input.txt", "1 2")];
    let workdir = with_sum(&files);
    std::os::unix::fs::symlink("1.out", workdir.path("sum/link")).unwrap();
    for (number, (how, name)) in questions.iter().enumerate() {
        workdir
            .write(format!("set/{number}.in"), format!("{how} {}", workdir.path(name).display()));
        workdir.write(format!("set/{number}.ans"), "hidden");
    }
    let ran =
        finish(command(&workdir, "secrets.c --tests set").env("FAILPOINTS", fail_points), b"");
    let judgement: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    let answer = |verdict: String| match &*verdict {
        "AC" => "hidden",
        "WA" => "found",
        _ => panic!("{ran:?}"),
    };
    each(&judgement["solutions"][0]["tests"], "verdict").into_iter().map(answer).collect()
}

#[test]
fn namespaces_or_the_tracer_keep_the_size_of_an_answer_secret() {
    let mut questions = WAYS_TO_A_SIZE.map(|how| (how, "sum/1.out")).to_vec();
    questions.push(("readlink", "sum/link"));
    assert_eq!(ask(&questions, LAYERS[3]), ["found"; 8]);
    questions.push(("parents-root", "sum/1.out"));
    for fail_points in &LAYERS[..3] {
        assert_eq!(ask(&questions, fail_points), ["hidden"; 9], "{fail_points}");
    }
}

#[test]
fn installed_files_can_be_looked_up_with_any_layers() {
    let questions = ["stat", "lstat", "statx", "own-link", "own-root"].map(|how| (how, "/bin/sh"));
    for fail_points in LAYERS {
        assert_eq!(ask(&questions, fail_points), ["found"; 5], "{fail_points}");
    }
}

#[test]
fn with_namespaces_no_other_file_exists() {
    let names = ["sum", "sum/1.out", "secrets.c", "tmp/other"];
    let questions = names.map(|name| [("access", name), ("open", name)]);
    assert_eq!(ask(questions.as_flattened(), LAYERS[2]), ["found"; 8]);
    for fail_points in &LAYERS[..2] {
        assert_eq!(ask(questions.as_flattened(), fail_points), ["hidden"; 8], "{fail_points}");
    }
}

#[test]
fn where_the_size_is_no_secret_doctor_and_the_first_screen_say_so() {
    let workdir = with_sum(&[("a.sh", RIGHT)]);
    for (fail_points, is_open) in LAYERS.into_iter().zip([false, false, false, true]) {
        for args in [&["doctor"][..], &["judge", "a.sh", "--tests", "sum"]] {
            let mut command = workdir.command(args);
            // With no compilers to try, `doctor` is quick.
            command.env("FAILPOINTS", fail_points).env("COLUMNS", "200");
            if args == ["doctor"] {
                command.env("PATH", "/nonexistent");
            }
            let said = finish(&mut command, b"").stdout;
            assert_eq!(said.contains("can learn the size of an answer"), is_open, "{said}");
        }
    }
}

#[test]
fn reading_a_file_leaves_no_access_time_for_a_later_run() {
    for (fail_points, code) in LAYERS.into_iter().zip([0, 0, 0, 1]) {
        let config = "[languages.shell]\nextensions = ['sh']\nrun = ['sh', '{source}', 'LIBRARY']";
        let script = "read -r line <$1; [ $(stat -c %X $1) -lt 1000000 ] && echo 3";
        let workdir = with_sum(&[("a.sh", script), ("library", "line\n")]);
        let library = workdir.path("library");
        workdir.write("c.toml", config.replace("LIBRARY", library.to_str().unwrap()));
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        let times = fs::FileTimes::new().set_accessed(long_ago).set_modified(long_ago);
        fs::File::open(library).unwrap().set_times(times).unwrap();
        let mut command = command(&workdir, "a.sh --tests sum/1.in --config c.toml");
        judgement(command.env("FAILPOINTS", fail_points), code);
    }
}

#[test]
fn with_namespaces_a_process_id_tells_nothing_of_earlier_runs() {
    let workdir = with_sum(&[("a.sh", "#!/bin/sh\n(exit); echo $$ >&2; exit 1")]);
    for (fail_points, different_ids) in [(LAYERS[0], 1), (LAYERS[2], 3)] {
        let mut command = command(&workdir, "a.sh --tests sum --workers 1 --force");
        let judgement = judgement(command.env("FAILPOINTS", fail_points), 1);
        let mut reasons = each(&judgement["solutions"][0]["tests"], "reason");
        reasons.dedup();
        assert_eq!(reasons.len(), different_ids, "{reasons:?}");
    }
}

#[test]
fn each_run_has_an_empty_shared_memory_of_its_own() {
    let script =
        "#!/bin/sh\nls /dev/shm; read a b; echo $((a + b)) >/dev/shm/sum; cat /dev/shm/sum";
    judge(&with_sum(&[("a.sh", script)]), "a.sh --tests sum --workers 1", 0);
}

#[test]
#[ignore = "needs Python"]
fn multiprocessing_works_with_namespaces() {
    let source = "
from multiprocessing import Lock, Pool, Process, Queue
with Lock(), Pool(2) as pool:
    numbers = pool.map(int, input().split())
queue = Queue()
Process(target=queue.put, args=(sum(numbers),)).start()
print(queue.get())";
    let workdir = with_sum(&[("a.py", source)]);
    for (fail_points, code) in LAYERS.into_iter().zip([0, 0, 1]) {
        let mut command = command(&workdir, "a.py --tests sum --time 20s --force");
        judgement(command.env("FAILPOINTS", fail_points), code);
    }
}
