//! Shrinks inputs for faults that are plain functions, so that no program has to run.

use proptest::prelude::*;

use super::*;
use crate::problems::{self, Recipe};
use crate::stress::text;

struct Subject<'a> {
    best: Vec<u8>,
    edits: &'a dyn Fn(&[u8]) -> Vec<Edit>,
    fails: &'a dyn Fn(&[u8]) -> bool,
}

impl Shrinking for Subject<'_> {
    fn best(&self) -> &[u8] {
        &self.best
    }

    fn edits(&self) -> Vec<Edit> {
        (self.edits)(&self.best)
    }

    fn improve(&mut self, count: usize, make: &(dyn Fn(usize) -> Vec<u8> + Sync)) -> Option<usize> {
        let is_better = |input: &[u8]| is_simpler(input, &self.best) && (self.fails)(input);
        let (number, input) = (0..count).map(make).enumerate().find(|(_, it)| is_better(it))?;
        self.best = input;
        Some(number)
    }

    fn is_over(&self) -> bool {
        false
    }
}

fn shrunk(
    best: Vec<u8>,
    edits: &dyn Fn(&[u8]) -> Vec<Edit>,
    fails: &dyn Fn(&[u8]) -> bool,
) -> String {
    assert!(fails(&best));
    let mut subject = Subject { best, edits, fails };
    shrink(&mut subject);
    String::from_utf8(subject.best).unwrap()
}

type Rows = [Vec<i64>];

fn rows(input: &[u8]) -> Vec<Vec<i64>> {
    let row = |line: &str| line.split(' ').filter_map(|word| word.parse().ok()).collect();
    str::from_utf8(input).unwrap().lines().map(row).collect()
}

fn built_in(name: &str, shape: &str, size: usize, fails: fn(&Rows) -> bool) -> String {
    let problem = problems::find(name).unwrap();
    let input = problem.generate(Recipe { seed: 1, shape, size: Some(size), second: None });
    let fails = |input: &[u8]| problem.validate(input).is_ok() && fails(&rows(input));
    shrunk(input.unwrap(), &|input| problem.edits(input), &fails)
}

/// `fails` is the validator too, and may give up on an input by returning `None`.
fn as_text(input: &str, fails: fn(&Rows) -> Option<bool>) -> String {
    shrunk(input.into(), &text::edits, &|input| fails(&rows(input)) == Some(true))
}

#[test]
fn built_in_inputs_shrink_to_the_least_that_shows_a_fault() {
    assert_eq!(
        built_in("clubs", "random", 2000, |rows| rows[0][0] > 37),
        format!("38\n{}", "0\n".repeat(38))
    );
    let has_two_needs = |rows: &Rows| rows.iter().any(|row| row.len() > 2);
    assert_eq!(built_in("clubs", "random", 300, has_two_needs), "3\n0\n0\n2 1 2\n");
    let keys = built_in("keys", "random", 20, |rows| rows[0][0] >= 2);
    // The best assignment must be the only one, so one probability differs.
    assert_eq!(keys.replacen("0.2", "0.1", 1), "2\n0.1 0.1\n0.1 0.1\n0\n");
    let records_differ = |rows: &Rows| rows[1..].iter().any(|row| *row != rows[1]);
    assert_eq!(
        built_in("bincoin", "random", 31, records_differ),
        format!("3 50\n{}3 2 1\n", "1 2 3\n".repeat(49))
    );
}

#[test]
fn few_failing_runs_get_within_a_fifth_of_the_least_size() {
    let clubs = problems::find("clubs").unwrap();
    for least in [30, 700, 1100] {
        let failing = std::cell::RefCell::new(Vec::new());
        let fails = |input: &[u8]| {
            let size = rows(input)[0].first().copied().filter(|&size| size >= least);
            let size = size.filter(|_| clubs.validate(input).is_ok());
            size.inspect(|&size| failing.borrow_mut().push(size)).is_some()
        };
        let best = format!("4000\n{}", "0\n".repeat(4000)).into_bytes();
        shrink(&mut Subject { best, edits: &|input| clubs.edits(input), fails: &fails });
        let sizes = failing.into_inner();
        assert!(sizes.iter().take(3).any(|&size| size <= least + least / 5), "{least}: {sizes:?}");
    }
}

#[test]
fn the_club_that_is_needed_most_gets_the_shortest_number() {
    let is_needed_by_forty = |rows: &Rows| {
        let needing = |club| rows[1..].iter().filter(|row| row[1..].contains(&club)).count();
        (1..=rows[0][0]).any(|club| needing(club) >= 40)
    };
    let shrunk = built_in("clubs", "all-need", 200, is_needed_by_forty);
    assert_eq!(shrunk, format!("41\n0\n{}", "1 1\n".repeat(40)));
}

#[test]
fn a_count_changes_with_the_words_that_it_counts() {
    let overflows = |rows: &Rows| {
        let [count, values] = rows else { return None };
        Some(*count == [values.len() as i64] && values.iter().any(|&value| value >= 537))
    };
    assert_eq!(as_text("6\n5 -3 90000 17 800 2\n", overflows), "1\n537\n");
}

#[test]
fn a_permutation_stays_one() {
    let has_a_fall = |rows: &Rows| {
        let [count, values] = rows else { return None };
        let is_legal = (1..=*count.first()?).all(|value| values.contains(&value));
        Some(is_legal && *count == [values.len() as i64] && !values.is_sorted())
    };
    assert_eq!(as_text("7\n4 7 1 6 3 5 2\n", has_a_fall), "2\n2 1\n");
}

#[test]
fn a_square_stays_one() {
    let has_nine = |rows: &Rows| {
        let ([n], square) = (&rows.first()?[..], &rows[1..]) else { return None };
        let is_legal =
            square.iter().map(Vec::len).chain([square.len()]).all(|side| side as i64 == *n);
        Some(is_legal && square.concat().contains(&9))
    };
    assert_eq!(as_text("3\n1 2 3\n4 9 6\n7 8 5\n", has_nine), "1\n9\n");
}

#[test]
fn a_tree_stays_one() {
    let has_a_fork = |rows: &Rows| {
        let (&[n], edges) = (&rows.first()?[..], &rows[1..]) else { return None };
        let mut reached = vec![1];
        for edge in edges.iter().cycle().take(edges.len().pow(2)) {
            let &[a, b] = &edge[..] else { return None };
            if reached.contains(&a) != reached.contains(&b) {
                reached.push(if reached.contains(&a) { b } else { a });
            }
        }
        let is_tree =
            edges.len() as i64 == n - 1 && (1..=n).all(|vertex| reached.contains(&vertex));
        let degree = |vertex| edges.iter().filter(|edge| edge.contains(&vertex)).count();
        Some(is_tree && (1..=n).any(|vertex| degree(vertex) >= 3))
    };
    let tree = as_text("9\n5 2\n9 1\n2 7\n3 7\n8 4\n7 9\n4 3\n6 5\n", has_a_fork);
    assert!(tree.starts_with("4\n"), "{tree}");
}

#[test]
fn lines_that_name_vertices_follow_a_tree_as_it_shrinks() {
    // A path, and lines of a vertex and a large number.
    let marks_two_vertices = |rows: &Rows| {
        let &[n, marks] = &rows.first()?[..] else { return None };
        let (edges, rest) = rows[1..].split_at_checked(usize::try_from(n - 1).ok()?)?;
        let is_path = edges.iter().zip(1..).all(|(edge, at)| *edge == [at, at + 1]);
        let is_mark =
            |it: &Vec<i64>| matches!(it[..], [at, big] if (1..=n).contains(&at) && big >= 100);
        let is_legal = is_path && rest.len() as i64 == marks && rest.iter().all(is_mark);
        Some(is_legal && rest.iter().any(|mark| mark[0] != rest[0][0]))
    };
    let input = "6 3\n1 2\n2 3\n3 4\n4 5\n5 6\n5 900\n6 700\n6 800\n";
    assert_eq!(as_text(input, marks_two_vertices), "2 2\n1 2\n1 100\n2 100\n");
}

#[test]
fn cases_and_queries_are_dropped_with_their_counts() {
    let has_seven = |rows: &Rows| {
        let (cases, []) = rows.get(1..)?.as_chunks() else { return None };
        let is_case = |[n, values]: &[Vec<i64>; 2]| *n == [values.len() as i64];
        let is_legal = rows[0] == [cases.len() as i64] && cases.iter().all(is_case);
        Some(is_legal && cases.iter().any(|[_, values]| values.contains(&7)))
    };
    assert_eq!(as_text("3\n2\n1 2\n4\n5 6 7 8\n1\n3\n", has_seven), "1\n1\n7\n");

    let asks_for_seven = |rows: &Rows| {
        let [sizes, values, queries @ ..] = rows else { return None };
        let is_query =
            |it: &Vec<i64>| matches!(it[..], [l, r] if 1 <= l && l <= r && r <= sizes[0]);
        let is_legal =
            *sizes == [values.len() as i64, queries.len() as i64] && queries.iter().all(is_query);
        Some(is_legal && queries.iter().any(|query| values[query[1] as usize - 1] == 7))
    };
    assert_eq!(as_text("5 3\n1 2 3 7 5\n1 2\n3 4\n5 5\n", asks_for_seven), "1 1\n7\n1 1\n");
}

#[test]
fn a_string_shrinks_with_its_length() {
    let fails = |input: &[u8]| {
        let lines: Vec<_> = str::from_utf8(input).unwrap().lines().collect();
        matches!(lines[..], [n, word] if n == word.len().to_string() && word.contains("ba"))
    };
    assert_eq!(shrunk("8\naabbbabb\n".into(), &text::edits, &fails), "2\nba\n");
}

#[test]
fn any_text_can_be_edited_until_nothing_helps() {
    let word =
        prop_oneof![8 => "[0-4]", 1 => "[a-b]{1,3}|-?9223372036854775807|-9223372036854775808"];
    let line = prop::collection::vec(word, 0..4).prop_map(|words| words.join(" ") + "\n");
    proptest!(crate::text::tests::seeded(150), |(lines in prop::collection::vec(line, 0..8))| {
        let input = lines.concat().into_bytes();
        let fails = |it: &[u8]| it == input || blake3::hash(it).as_bytes()[0] < 16;
        let result = shrunk(input.clone(), &text::edits, &fails).into_bytes();
        prop_assert!(result == input || is_simpler(&result, &input));
    });
}
