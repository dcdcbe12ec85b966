//! Files that could be read in two ways, and the usual mistakes, each of which is named.

use super::common::*;

fn solve(problem: &str, input: &str) -> Ran {
    Workdir::new().run_with_stdin(&["solve", "--problem", problem], input)
}

/// Expects `input` to be refused for `reason`, whether or not its problem is named.
#[track_caller]
fn is_refused(problem: &str, input: &str, reason: &str) {
    solve(problem, input).fails(1, reason);
    let unnamed = Workdir::new().run_with_stdin(&["solve"], input);
    assert_contains(unnamed.stderr.lines().next().unwrap_or_default(), reason);
    unnamed.exits(1);
}

#[test]
fn a_title_that_holds_data_is_refused() {
    for title in [
        "Input: 2 0.4 0.5 0.5 0.6",
        "Input:1 0.5 (the first case)",
        "Test 7 1 0,5",
        "N=1 p=0.5",
        "case,1,0.5,,",
        "N=1;0.5\nand so on",
        "Case 1: 2 0.4 0.5 0.5",
        "N: 2\nrow 0.4 0.5\nrow 0.5 0.6",
    ] {
        is_refused("keys", &format!("{title}\n1\n0.5\n0\n"), "seems to hold data");
    }
    is_refused("clubs", "Clubs: 4\n1 4\n0\n0\n0\n", "seems to hold data");
    is_refused("bincoin", "n = 3, k = 1\n2 1 3\n", "seems to hold data");
}

#[test]
fn a_title_may_hold_numbers_that_are_no_data() {
    // With `Test 3` as data, the last of these would parse too, but with a cycle.
    let clubs = "4\n1 2\n1 3\n0\n0\n";
    for (problem, clean) in [("keys", KEYS), ("bincoin", BINCOIN), ("clubs", clubs)] {
        let answer = solve(problem, clean).stdout;
        for title in ["Test 3", "Round 1 test 1", "Saved 2024 01 05", "p from 0.1 to 0.9", "# 1 1"]
        {
            assert_eq!(solve(problem, &format!("{title}\n{clean}")).exits(0), answer, "{title}");
        }
    }
}

#[test]
fn a_thousands_mark_is_never_read_as_a_separator() {
    // Read as two numbers, 1 and 002 would make other lists that fit just as well.
    let input = |need: &str| format!("1002\n0\n0\n1 {need}\n1 5\n{}", "0\n".repeat(998));
    for mark in [",", " ", "\u{a0}", "\u{202f}", "\u{2009}", ".", "'", "’", "_"] {
        solve("clubs", &input(&format!("1{mark}002"))).fails(1, "thousands mark");
        let clubs = format!("1{mark}234\n{}", "0\n".repeat(1234));
        solve("clubs", &clubs).fails(1, "thousands mark");
    }
    solve("clubs", &input("\"1,002\"")).fails(1, "thousands mark");
    solve("clubs", &input("1 002").replace(' ', ",")).fails(1, "thousands mark");
}

#[test]
fn separators_before_three_digits_are_still_separators() {
    let input = |list: &str| format!("300\n{list}\n1 102\n{}", "0\n".repeat(298));
    let answer = solve("clubs", &input("2 7 250")).stdout;
    for list in ["2,7,250", "2\u{a0}7\u{a0}250", "2\t7 250", "2 007 250", "002,007,250"] {
        assert_eq!(solve("clubs", &input(list)).exits(0), answer, "{list}");
    }
}

#[test]
fn the_usual_mistakes_are_named() {
    for (problem, clean) in [("keys", KEYS), ("bincoin", BINCOIN), ("clubs", CLUBS)] {
        for joined in [clean.repeat(2), clean.repeat(3), format!("Test 1\n{clean}Test 2\n{clean}")]
        {
            is_refused(problem, &joined, "more than one test");
        }
        for title in ["1st test", "2024-05-01", "3 tests from round 2", "07.in"] {
            is_refused(problem, &format!("{title}\n{clean}"), "a title starts with a digit");
        }
    }
    is_refused("keys", "2\n0.4 0.5\n0.5 0.6\n", "the closing 0 is missing");
    solve("clubs", "2\n3\n0\n0\n0\n2\n0\n0\n").fails(1, "begins with their number");
    is_refused("clubs", "4\n1 4\n0\n0\n", "one line short");
    is_refused("clubs", "5\n0\n0\n0\n", "2 lines short");
}

#[test]
fn a_bad_case_is_the_fault_of_the_jury_even_after_a_wrong_answer() {
    let workdir = Workdir::new();
    workdir.write("in", "2\n0.4 0.5\n0.5 0.6\n1\n7\n0\n");
    workdir.write("out", "1 2 1");
    workdir.run(&["check", "--problem", "keys", "in", "out"]).fails(3, "from 0 to 1");
}

#[test]
fn checking_many_small_cases_holds_one_at_a_time() {
    let workdir = Workdir::new();
    workdir.write("in", "1\n0\n".repeat(200_000) + "0\n");
    workdir.write("out", "1\n".repeat(200_000));
    // All the cases together would take 35 MiB.
    let script = "ulimit -d 20000; exec \"$0\" check --problem keys in out";
    finish(workdir.program("sh").args(["-c", script, BINARY]), b"").exits(0);
}

#[test]
#[ignore = "needs util-linux's script"]
fn solve_says_that_it_reads_the_terminal() {
    let workdir = Workdir::new();
    let mut terminal = workdir.program("script");
    terminal.args(["-qec", &format!("'{BINARY}' solve"), "/dev/null"]);
    let ran = finish(&mut terminal, format!("{CLUBS}\x04").as_bytes());
    assert_contains(ran.exits(0), "End it with Ctrl-D");
    assert_contains(&ran.stdout, CLUBS_ANSWER.trim_end());
}
