//! The scanner's two paths, held to each other.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Text, number};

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
