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
fn batch(sandbox: &Sandbox, answers: &[&str]) -> (i32, Vec<Value>) {
    for (number, answer) in answers.iter().enumerate() {
        sandbox.write(format!("set/{number}.in"), "problem: sum\n1 2\n");
        sandbox.write(format!("set/{number}.ans"), answer);
    }
    let ran = finish(&mut solverd(sandbox, &["batch", "set", "--json"]), b"");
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
    for part in ["token 1 differs", "cpu", "memory"] {
        assert_contains(&tests[1].to_string(), part);
    }
}

#[test]
fn a_checker_of_either_protocol_decides() {
    for (protocol, opening) in [
        ("testlib", r#"input=$1 answer=$3 right=0 wrong=1; exec <"$2" 3>&2"#),
        ("kattis", r#"input=$1 answer=$2 right=42 wrong=43; exec 3>"$3"judgemessage.txt"#),
    ] {
        let keys = format!("command = ['./check'], protocol = '{protocol}', flags = ['last']");
        let sandbox = problem(SUM, &format!("checker = {{ {keys} }}"));
        sandbox.script("check", &format!(r#"[ "$4" = last ] || exit 9; {opening} {JUDGE}"#));
        let (_, tests) = batch(&sandbox, &["3\n", "03\n", "4\n", "?\n"]);
        assert_eq!(verdicts(&tests), ["match", "equivalent", "mismatch", "failed"], "{protocol}");
        assert_contains(&tests[2].to_string(), "expected 4, found 3");
        assert_contains(&tests[3].to_string(), "the checker failed with exit code 3: no jury");
    }
}

#[test]
fn a_change_to_any_part_of_the_program_invalidates_results() {
    let keys = "depends = ['lib']\nchecker = { command = ['./check'], protocol = 'testlib' }";
    let sandbox = problem(r#"echo >>"$HERE/runs"; cat "$HERE/lib/answer""#, keys);
    sandbox.write("lib/answer", "3\n");
    sandbox.script("check", r#"cmp -s "$2" "$3""#);
    let verdict = || batch(&sandbox, &["3\n"]).1[0]["verdict"].clone();
    assert_eq!([verdict(), verdict()], ["match", "match"]);
    assert_eq!(sandbox.read("runs"), "\n");

    sandbox.write("lib/answer", "4\n");
    assert_eq!(verdict(), "mismatch");
    sandbox.script("check", "exit 0");
    assert_eq!(verdict(), "equivalent");
    sandbox.script("sum", "echo 3");
    assert_eq!(verdict(), "match");
    sandbox.write("config.toml", sandbox.read("config.toml") + "output = 1");
    assert_eq!(verdict(), "failed");
}
