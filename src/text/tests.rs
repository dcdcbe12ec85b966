//! The scanner's two paths, held to each other, and the reader, held to linear time.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Text, number, without_known_header, work};
use crate::job::{Deadline, Trace};

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

#[test]
fn bulk_reading_gives_what_the_lexer_gives_word_by_word() {
    let number = prop_oneof![9 => "[0-9]{1,9}", 1 => "\"[0-9]{1,3}\"", 1 => "\\+[0-9]"];
    let gap = prop_oneof![20 => " |\n|\r\n", 1 => ";|,|\u{a0}|\t\t| # 1 2\n"];
    proptest!(seeded(60), |(words in prop::collection::vec((number, gap), 1..1500))| {
        let file: String = words.iter().flat_map(|(number, gap)| [number.as_str(), gap]).collect();
        let text = Text::decode(file.as_bytes()).unwrap();
        let numbers = text.lexer().map(|word| number::integer(word.bytes).unwrap() as u32);
        let expected: Vec<_> = numbers.collect();
        assert_eq!(expected.len(), words.len());

        let (mut scanner, mut found) = (text.scan(), vec![0; words.len()]);
        for row in found.chunks_mut(37) {
            row[0] = scanner.integer(0..=u32::MAX, "a number").unwrap();
            scanner.integers(&mut row[1..], 0..=u32::MAX, "a number").unwrap();
        }
        scanner.end("the last").unwrap();
        assert_eq!(found, expected);
    });
}

#[test]
fn a_second_scan_reads_commas_as_the_first_did() {
    let text = Text::decode(b"2,0,\n0\n0,0,;0,").unwrap();
    let keys = crate::problems::find("keys").unwrap();
    assert_eq!([keys.recognise(&text), keys.recognise(&text)], [Ok(()), Ok(())]);
}

/// The work of reading `file` as each problem, with every attempt to explain a failure.
fn work_of_reading(file: &[u8]) -> usize {
    work::of(|| {
        without_known_header(file, |_| true);
        let Ok(text) = Text::decode(file) else { return };
        for problem in crate::problems::all() {
            let _ = problem.recognise(&text);
            let _ = problem.answer(&text, Deadline::NEVER, &mut Trace::default());
        }
    })
}

/// Pieces that send the reader down each of its paths.
const PIECES: [&str; 22] = [
    "1",
    "0",
    "7",
    "002",
    "0.5",
    " ",
    "\n",
    "\r",
    "\t",
    ",",
    ";",
    "\"",
    "#",
    "#N/A",
    "\"#REF!\"",
    "x",
    "Test",
    "problem:",
    "\u{a0}",
    "\x1a",
    "\0",
    "1e-999999",
];

#[test]
fn reading_takes_a_bounded_amount_of_work_for_each_byte() {
    let pieces = |count| prop::collection::vec(prop::sample::select(&PIECES[..]), count);
    let work_per_byte = |start: &str, unit: &str, end: &str| {
        // The blank lines keep a binary byte out of the part in which it is refused at once.
        let file = [start, &"\n".repeat(256), &unit.repeat(4000 / unit.len()), end].concat();
        work_of_reading(file.as_bytes()) / file.len()
    };
    // A search from each word to the end of its line would take thousands.
    let bound = 250;
    for (unit, end) in [("#N/A;", ""), ("\"#N/A\",", ""), ("# ", "\0"), ("\x1a ", "1")] {
        assert!(work_per_byte("1\n", unit, end) < bound, "{unit:?}");
    }
    proptest!(seeded(80), |(start in pieces(0..4), unit in pieces(1..4), end in pieces(0..3))| {
        let work = work_per_byte(&start.concat(), &unit.concat(), &end.concat());
        prop_assert!(work < bound, "{work}");
    });
}

#[test]
fn numbers_are_counted_across_blocks() {
    for word in ["1 ", "0.25\r\n", "123456\t"] {
        let file = word.repeat(1000);
        assert_eq!(Text::decode(file.as_bytes()).unwrap().most_numbers(), 1000, "{word:?}");
    }
}
