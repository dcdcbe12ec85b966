//! `clubs` through the library, against a brute force written from the statement.

use proptest::prelude::*;
use solverd::clubs;

use super::{all_orders, seeded};

/// By club, from 0: the numbers of its prerequisites.
type Needs = Vec<Vec<usize>>;

fn line(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(" ") + "\n"
}

fn write(needs: &Needs) -> String {
    let lists = needs.iter().map(|list| line([list.len()].into_iter().chain(list.clone())));
    line([needs.len()]) + &lists.collect::<String>()
}

fn answer(input: &str) -> Result<String, solverd::Diagnostic> {
    Ok(clubs::solve(&clubs::parse(input.as_bytes())?)?.to_string())
}

/// What `order` earns, or `None` if it breaks a prerequisite.
fn sweets(needs: &Needs, order: &[usize]) -> Option<usize> {
    let pay = |(i, &club): (usize, &usize)| {
        let allowed = needs[club - 1].iter().all(|need| order[..i].contains(need));
        allowed.then(|| needs.len().pow(i as u32) * club)
    };
    order.iter().enumerate().map(pay).sum()
}

fn brute_force(needs: &Needs) -> Option<Vec<usize>> {
    let scored = all_orders(needs.len()).into_iter();
    scored.filter_map(|order| Some((sweets(needs, &order)?, order))).max().map(|(_, order)| order)
}

/// Up to `most` clubs whose prerequisites may repeat, and form cycles one time in four.
fn inputs(most: usize) -> impl Strategy<Value = Needs> {
    let parts = (1..=most).prop_flat_map(|n| {
        let ranks = Just((0..n).collect::<Vec<_>>()).prop_shuffle();
        (ranks, prop::collection::vec((0..n, 0..n), 0..=3 * n), prop::bool::weighted(0.25))
    });
    parts.prop_map(|(ranks, pairs, cyclic)| {
        let mut needs = vec![Vec::new(); ranks.len()];
        for (club, need) in pairs.into_iter().filter(|&(a, b)| cyclic || ranks[a] > ranks[b]) {
            needs[club].push(need + 1);
        }
        needs
    })
}

/// The greedy of the method, in O(n²), for sizes that the brute force cannot reach.
fn slow_greedy(needs: &Needs) -> Option<Vec<usize>> {
    let mut wanted = vec![0; needs.len() + 1];
    needs.iter().flatten().for_each(|&need| wanted[need] += 1);
    let mut remaining: Vec<_> = (1..=needs.len()).collect();
    let mut order = Vec::new();
    while !remaining.is_empty() {
        let club = remaining.remove(remaining.iter().rposition(|&club| wanted[club] == 0)?);
        needs[club - 1].iter().for_each(|&need| wanted[need] -= 1);
        order.insert(0, club);
    }
    Some(order)
}

#[test]
fn the_answer_earns_most_or_the_cycle_is_real() {
    proptest!(seeded(4000), |(needs in inputs(6))| {
        match (answer(&write(&needs)), brute_force(&needs)) {
            (Ok(ours), Some(best)) => assert_eq!(ours, line(best)),
            (Err(refusal), None) => {
                let cycle = refusal.message().rsplit(": ").next().unwrap().split(" → ");
                let cycle: Vec<usize> = cycle.map(|club| club.parse().unwrap()).collect();
                assert!(cycle.len() > 1 && cycle.first() == cycle.last(), "{refusal}");
                assert!(cycle.windows(2).all(|pair| needs[pair[0] - 1].contains(&pair[1])));
            }
            (ours, best) => panic!("{ours:?} against {best:?}"),
        }
    });
}

#[test]
fn larger_inputs_agree_with_a_plain_greedy() {
    proptest!(seeded(20), |(needs in inputs(6000))| {
        assert_eq!(answer(&write(&needs)).ok(), slow_greedy(&needs).map(line));
    });
}

#[test]
fn of_all_orders_only_the_best_is_accepted() {
    proptest!(seeded(600), |(needs in inputs(5))| {
        let input = clubs::parse(write(&needs).as_bytes()).unwrap();
        let best = brute_force(&needs);
        for order in all_orders(needs.len()) {
            let verdict = clubs::check(&input, line(order.clone()).as_bytes());
            assert_eq!(verdict.is_ok(), Some(&order) == best.as_ref(), "{order:?}");
            if let Err(why) = verdict {
                let is_valid = sweets(&needs, &order).is_some();
                assert_eq!(why.message().contains("earns more"), is_valid, "{order:?}: {why}");
            }
        }
    });
}

#[test]
fn the_last_club_counts_most() {
    assert_eq!(answer("3\n0\n0\n0\n").unwrap(), "1 2 3\n");
    assert_eq!(answer("4\n1 4\n0\n0\n0\n").unwrap(), "4 1 2 3\n");
}

#[test]
fn a_chain_of_a_million_clubs_is_solved() {
    let n = 1_000_000;
    let lists: String = (2..=n).map(|next| format!("1 {next}\n")).collect();
    let input = clubs::parse(format!("{n}\n{lists}0\n").as_bytes()).unwrap();
    assert!(clubs::solve(&input).unwrap().order().iter().copied().eq((1..=n).rev()));
}

#[test]
fn a_long_cycle_is_clipped() {
    let lists: String = (1..=1000).map(|club| format!("1 {}\n", club % 1000 + 1)).collect();
    assert_eq!(
        answer(&format!("1000\n{lists}")).unwrap_err().message(),
        "1000 clubs need each other in a cycle: 1 → 2 → 3 → 4 → 5 → … → 997 → 998 → 999 → 1000 → 1"
    );
}

#[test]
fn a_long_list_may_mix_forms_and_is_checked_to_its_end() {
    let n = 3000;
    let word = |club: usize| {
        if club.is_multiple_of(700) { format!(" +{club}") } else { format!(" {club}") }
    };
    let list: String = (2..n).map(word).collect();
    let input = |last: usize| format!("{n}\n{}{list} {last}\n{}", n - 1, "0\n".repeat(n - 1));
    assert_eq!(answer(&input(n)).unwrap(), line((2..=n).chain([1])));
    assert_eq!(
        answer(&input(n + 1)).unwrap_err().message(),
        "club 1 needs club 3001, but there are only 3000 clubs"
    );
}

#[test]
fn a_repeat_is_reported_before_any_other_flaw() {
    let input = clubs::parse(b"4\n0\n0\n1 4\n0\n").unwrap();
    let flaw = |order: &[u8]| clubs::check(&input, order).unwrap_err().message().to_owned();
    assert_eq!(flaw(b"1 1 3 4"), "club 1 is attended twice");
    assert_eq!(flaw(b"1 3 4 2"), "club 3 is attended before club 4, which it needs");
}
