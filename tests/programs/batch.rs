//! A program against a test set.

use serde_json::Value;

use super::*;

/// Accepts an answer with the right value however it is written, and gives up on a jury's `?`.
const JUDGE: &str = r#"
    read a b <"$input"; read jury <"$answer"; read ours
    [ "$jury" = "?" ] && echo "no jury" >&3 && exit 3
    [ "$ours" = $((a + b)) ] && [ "$ours" -eq "$jury" ] && exit $right
    echo "expected $jury, found $ours" >&3; exit $wrong
"#;

/// Runs a set in which every input is `1 2`, with one test for each of `answers`.
fn batch(workdir: &Workdir, answers: &[&str]) -> (i32, Vec<Value>) {
    for (number, answer) in answers.iter().enumerate() {
        workdir.write(format!("set/{number}.in"), "problem: sum\n1 2\n");
        workdir.write(format!("set/{number}.ans"), answer);
    }
    let ran = finish(&mut solverd(workdir, &["batch", "set", "--json"]), b"");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    (ran.code, report["tests"].as_array().unwrap().clone())
}

fn verdicts(tests: &[Value]) -> Vec<&str> {
    tests.iter().map(|test| test["verdict"].as_str().unwrap()).collect()
}

#[test]
fn without_a_checker_tokens_are_compared() {
    let (code, tests) = batch(&problem(SUM, ""), &[" 3\r\n", "03\n"]);
    assert_eq!((code, verdicts(&tests)), (1, vec!["match", "mismatch"]));
    assert_eq!(tests[1]["reason"], "token 1 differs: the program gave `3`, and the set has `03`");
}

#[test]
fn a_tolerance_and_any_letter_case_make_answers_equivalent() {
    let answers = ["3 yes\r\n\x1a", "3.001 yes", "3 YES", "3.1 yes"];
    let workdir = problem("echo 3 yes", "");
    assert_eq!(
        verdicts(&batch(&workdir, &answers).1),
        ["match", "mismatch", "mismatch", "mismatch"]
    );
    workdir
        .write("config.toml", workdir.read("config.toml") + "tolerance = 1e-3\nignore_case = true");
    let (_, tests) = batch(&workdir, &answers);
    assert_eq!(verdicts(&tests), ["match", "equivalent", "equivalent", "mismatch"]);
}

#[test]
fn the_report_has_the_cpu_time_and_the_memory_that_a_program_used() {
    let script = r#"
        dd if=/dev/zero of=/dev/null bs=40000000 count=1 2>/dev/null
        (ulimit -t 1; while :; do :; done) 2>/dev/null
        sleep 1; times >"$HERE/times"; echo 3"#;
    let workdir = problem(script, "");
    let (_, tests) = batch(&workdir, &["3"]);
    // The shell's own account of itself and its children, in four words such as `0m0.83s`.
    let seconds = |word: &str| word["0m".len()..word.len() - 1].parse::<f64>().unwrap();
    let spent: f64 = workdir.read("times").split_whitespace().map(seconds).sum();
    let value = |key| tests[0][key].as_f64().unwrap();
    assert!(spent > 0.3 && (value("cpu_seconds") - spent).abs() < 0.1, "{spent} {}", tests[0]);
    assert!((40e6..60e6).contains(&value("peak_memory_bytes")), "{}", tests[0]);
    assert!(value("seconds") >= spent + 0.9, "{}", tests[0]);
}

#[test]
fn partial_credit_is_a_mismatch_that_shows_its_score() {
    for (protocol, script, verdict, reason) in [
        ("testlib", "echo points 0.5 near >&2; exit 7", "match", "null"),
        ("testlib", "echo 'partially correct (3)' >&2; exit 3", "mismatch", "0.03 of 1"),
        ("testlib", "echo 'partially correct (0)' >&2", "mismatch", "rejected"),
        ("testlib", "echo points 100 >&2; exit 7", "match", "null"),
        ("cms", "echo 0.25; echo near >&2", "mismatch", "0.25 of 1: near"),
        ("cms", "echo 1.0", "match", "null"),
        ("kattis", "echo 0.5 >$3/score_multiplier.txt; exit 42", "mismatch", "0.5 of 1"),
        ("kattis", "echo 17 >$3/score.txt; exit 42", "match", "null"),
        ("kattis", "echo think >$3/teammessage.txt; exit 43", "mismatch", "answer: think"),
        ("kattis", "kill -SEGV $$", "failed", "the checker was killed by signal 11"),
    ] {
        let keys = format!("checker = {{ command = ['./check'], protocol = '{protocol}' }}");
        let workdir = problem(SUM, &keys);
        workdir.script("check", script);
        let (_, tests) = batch(&workdir, &["3\n"]);
        assert_eq!(verdicts(&tests), [verdict], "{script}");
        assert_contains(&tests[0]["reason"].to_string(), reason);
    }
}

#[test]
fn points_are_measured_against_those_of_the_sets_answer() {
    let workdir = problem(SUM, "checker = { command = ['./check'], protocol = 'testlib' }");
    workdir.script("check", r#"echo "points $(cat "$2") near" >&2; exit 7"#);
    let (_, tests) = batch(&workdir, &["12\n", "3\n", "2\n"]);
    assert_eq!(verdicts(&tests), ["mismatch", "match", "equivalent"]);
    assert_eq!(tests[0]["score"], 3.0);
    assert_contains(&tests[0]["reason"].to_string(), "3 points: points 3 near");
}

#[test]
fn a_change_to_a_source_beside_the_script_invalidates_results() {
    let workdir = problem(r#". "$HERE/helper.sh""#, "");
    workdir.write("helper.sh", "echo 3");
    let result = || {
        let test = batch(&workdir, &["3\n"]).1.remove(0);
        format!("{} {}", test["verdict"].as_str().unwrap(), test["reused"])
    };
    assert_eq!(result(), "match false");
    workdir.write("notes.txt", "no part of the program");
    assert_eq!(result(), "match true");
    workdir.write("helper.sh", "echo 4");
    assert_eq!(result(), "mismatch false");
}

#[test]
fn a_validators_failed_assertion_refuses_the_input() {
    let workdir = problem(SUM, "validator = { command = ['./validate'], protocol = 'testlib' }");
    workdir.script("validate", "kill -ABRT $$");
    assert_eq!(verdicts(&batch(&workdir, &["3\n"]).1), ["refused"]);
}

#[test]
fn the_answer_of_a_program_that_was_replaced_as_it_ran_is_not_reused() {
    let workdir = problem(r#"mv "$HERE/next" "$HERE/sum"; echo 4"#, "");
    workdir.script("next", "echo 3");
    let result = || {
        let test = batch(&workdir, &["3\n"]).1.remove(0);
        format!("{} {}", test["verdict"].as_str().unwrap(), test["reused"])
    };
    assert_eq!([result(), result(), result()], ["mismatch false", "match false", "match true"]);
}

#[test]
fn a_checker_of_either_protocol_decides() {
    for (protocol, opening) in [
        ("testlib", r#"input=$1 answer=$3 right=0 wrong=1; exec <"$2" 3>&2"#),
        ("kattis", r#"input=$1 answer=$2 right=42 wrong=43; exec 3>"$3"judgemessage.txt"#),
    ] {
        let keys = format!("command = ['./check'], protocol = '{protocol}', flags = ['last']");
        let workdir = problem(SUM, &format!("checker = {{ {keys} }}"));
        workdir.script("check", &format!(r#"[ "$4" = last ] || exit 9; {opening} {JUDGE}"#));
        let (_, tests) = batch(&workdir, &["3\n", "03\n", "4\n", "?\n"]);
        assert_eq!(verdicts(&tests), ["match", "equivalent", "mismatch", "failed"], "{protocol}");
        assert_contains(&tests[2].to_string(), "expected 4, found 3");
        assert_contains(&tests[3].to_string(), "the checker failed with exit code 3: no jury");
    }
}

#[test]
fn a_change_to_any_part_of_the_program_invalidates_results() {
    let keys = "depends = ['lib']\nchecker = { command = ['./check'], protocol = 'testlib' }";
    let workdir = problem(r#"echo >>"$HERE/runs"; cat "$HERE/lib/answer""#, keys);
    workdir.write("lib/answer", "3\n");
    workdir.script("check", r#"cmp -s "$2" "$3""#);
    let verdict = || batch(&workdir, &["3\n"]).1[0]["verdict"].clone();
    assert_eq!([verdict(), verdict()], ["match", "match"]);
    assert_eq!(workdir.read("runs"), "\n");

    workdir.write("lib/answer", "4\n");
    assert_eq!(verdict(), "mismatch");
    workdir.script("check", "exit 0");
    assert_eq!(verdict(), "equivalent");
    workdir.script("sum", "echo 3");
    assert_eq!(verdict(), "match");
    workdir.write("config.toml", workdir.read("config.toml") + "output = 1");
    assert_eq!(verdict(), "failed");
}

#[test]
fn a_checkers_message_is_kept_whole() {
    let workdir = problem(SUM, "checker = { command = ['./check'], protocol = 'kattis' }");
    workdir.script(
        "check",
        "(echo first; echo; seq -f '  line %g' 500) >$3/judgemessage.txt; exit 43",
    );
    let test = batch(&workdir, &["3\n"]).1.remove(0);
    let [reason, excerpt] = ["reason", "excerpt"].map(|key| test[key].as_str().unwrap());
    assert!(reason.contains("answer: first line 1 line 2") && !reason.contains('\n'), "{reason}");
    assert!(excerpt.contains("first\n\n  line 1\n") && excerpt.contains("line 500"), "{excerpt}");
}

#[test]
fn where_a_test_has_no_answer_the_checker_runs_or_is_said_to_be_left_out() {
    for (needs_answer, code, said) in [(true, 0, "checker"), (false, 1, "not 4")] {
        let keys =
            format!("command = ['./check'], protocol = 'testlib', needs_answer = {needs_answer}");
        let workdir = problem(SUM, &format!("checker = {{ {keys} }}"));
        workdir.script("check", r#"[ -s "$3" ] && exit 3; echo not 4 >&2; exit 1"#);
        workdir.write("set/sum-1.in", "1 2\n");
        assert_contains(finish(&mut solverd(&workdir, &["batch", "set"]), b"").exits(code), said);
    }
}

#[test]
fn a_validators_crash_is_not_the_programs() {
    let workdir = problem(SUM, "validator = { command = ['./validate'], protocol = 'testlib' }");
    workdir.script("validate", "kill -SEGV $$");
    let test = batch(&workdir, &["3\n"]).1.remove(0);
    assert_eq!(test["verdict"], "failed");
    assert_eq!(test["reason"], "the validator was killed by signal 11 (SIGSEGV)");
    assert_eq!((&test["cause"], test["seconds"].as_f64()), (&Value::Null, Some(0.0)));
}

#[test]
fn each_test_finds_an_empty_folder_and_its_own_input_whatever_the_last_one_did() {
    let deeds = [
        ("true # a longer line than the next", true),
        ("touch left", false),
        ("chmod 500 .", false),
        ("echo x >>/dev/stdin", true),
        (r#"ln -L /dev/stdin "$HERE/saved""#, false),
        (r#"mv "$HOME" "$HERE/moved"; mkdir -m 700 "$HOME"; touch "$HOME/left""#, false),
    ];
    let script = r#"HERE=${0%/*}; ls -A; stat -c %a .; pwd >>"$HERE/folders"
        deed=$(cat); echo "$deed"; eval "$deed""#;
    let workdir = problem(script, "");
    for (number, deed) in deeds.iter().map(|(deed, _)| deed).chain([&"true"]).enumerate() {
        workdir.write(format!("set/{number}.in"), format!("{deed}\n"));
        workdir.write(format!("set/{number}.out"), format!("700\n{deed}\n"));
    }
    let args = ["batch", "set", "--problem", "sum", "--workers", "1"];
    finish(&mut solverd(&workdir, &args), b"").exits(0);
    let folders = workdir.read("folders");
    let folders: Vec<_> = folders.lines().collect();
    let is_used_again: Vec<_> = folders.windows(2).map(|pair| pair[0] == pair[1]).collect();
    assert_eq!(is_used_again, deeds.map(|(_, is_harmless)| is_harmless));
    assert_eq!((workdir.read("saved"), scratch_folders(&workdir)), (workdir.read("set/4.in"), 0));
}

#[test]
fn many_problems_need_no_more_folders_than_one() {
    let (workdir, mut config) = (Workdir::new(), String::new());
    for name in ["a", "b", "c"] {
        config += &format!("problems.{name}{name}.command = ['sh', '-c', 'pwd']\n");
        workdir.write(format!("set/{name}{name}/1.in"), "");
    }
    workdir.write("config.toml", config);
    finish(&mut solverd(&workdir, &["batch", "set", "--workers", "1"]), b"").exits(0);
    let [first, others @ ..] =
        ["aa", "bb", "cc"].map(|name| workdir.read(format!("solverd-out/set/{name}/1.out")));
    assert_eq!(others, [&*first; 2]);
}
