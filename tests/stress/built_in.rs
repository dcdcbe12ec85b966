//! The built-in problems, which need nothing but the solution.

use super::*;

/// Attends the clubs in the order of their numbers, whatever they need.
const IN_ORDER: &str = "read n; seq $n";

#[test]
fn the_problem_is_named_by_the_path_and_the_input_is_the_smallest() {
    let workdir = Workdir::new();
    workdir.script("clubs", IN_ORDER);
    let ran = stress(&workdir, "clubs");
    assert_eq!(ran.exits(1), "2\n1 2\n0\n");
    assert_contains(&ran.stderr, "club 1 is attended before club 2");
    assert_contains(&ran.stderr, "answer:\n  2 1\n");
}

#[test]
fn a_search_can_start_from_a_test_or_from_a_file() {
    let workdir = Workdir::new();
    workdir.script("mine", "read n; [ $n -lt 20 ]");
    workdir.write("big.in", free_clubs(500).0.replace('\n', " \r\n"));
    for from in ["secret/14-random", "big.in"] {
        // Any smaller input is a wrong answer, which is another kind of failure.
        let ran = stress(&workdir, &format!("mine --problem clubs --from {from}"));
        assert_eq!(ran.exits(1), free_clubs(20).0);
        assert_contains(&ran.stderr, "RTE");
    }
}

#[test]
#[ignore = "needs g++ and python3"]
fn wrong_solutions_get_the_smallest_inputs_that_are_known() {
    let workdir = Workdir::new();
    for (solution, size) in [
        ("keys/sum_of_probabilities.cpp", 2),
        ("keys/rows_and_columns_swapped.cpp", 3),
        ("keys/pair_swaps.py", 3),
        ("bincoin/lone_employee.cpp", 1),
        ("bincoin/skips_last_record.cpp", 5),
        ("bincoin/places_in_a_byte.cpp", 257),
        ("clubs/smallest_first.py", 3),
        ("clubs/compares_as_text.py", 10),
        ("clubs/short_counters.cpp", 258),
    ] {
        let path = format!("{}/tests/solutions/{solution}", env!("CARGO_MANIFEST_DIR"));
        workdir.write(solution, std::fs::read(path).unwrap());
        let ran = stress(&workdir, solution);
        let found: usize = ran.exits(1).split_whitespace().next().unwrap().parse().unwrap();
        assert!(found <= size + size / 5, "{solution}: {found}");
        workdir.run_with_stdin(&["validate"], &ran.stdout).exits(0);
    }
}
