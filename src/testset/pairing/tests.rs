use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// `INPUT>ANSWER` for a pair, `INPUT>` for a test alone and `?ANSWER` for a lost answer, sorted.
fn paired_with(names: &str, patterns: &Patterns) -> Result<(String, Vec<String>), Error> {
    let names: Vec<_> = names.split(' ').collect();
    let paths: Vec<PathBuf> = names.iter().map(|name| Path::new("set").join(name)).collect();
    let candidate = |path| Candidate { path, mirror: path, top: 3, origin: Origin::Found };
    let files: Vec<_> = paths.iter().map(|path| candidate(path.as_path())).collect();
    let Pairing { fates, namings, .. } = pair(&files, patterns)?;
    let describe = |(name, fate): (&&str, Fate)| match fate {
        Fate::Test { answer, .. } => {
            Some(format!("{name}>{}", answer.map_or("", |index| names[index])))
        }
        Fate::LostAnswer => Some(format!("?{name}")),
        Fate::Spare | Fate::Answer | Fate::SecondAnswer => None,
    };
    let mut lines: Vec<_> = names.iter().zip(fates).filter_map(describe).collect();
    lines.sort();
    let used = namings.iter().filter(|counted| counted.pairs > 0);
    Ok((lines.join(" "), used.map(|counted| counted.naming.to_string()).collect()))
}

fn paired(names: &str) -> String {
    paired_with(names, &Patterns::Inferred).unwrap().0
}

#[test]
fn words_of_role_may_stand_anywhere() {
    for (input, answer) in [
        ("in/*.in", "out/*.out"),
        ("in/*.in", "out/*.in"),
        ("input/*", "output/*"),
        ("inputs/*.txt", "expected_output/*.txt"),
        ("tests/*.txt", "answers/*.txt"),
        ("*.in", "out/*.out"),
        ("Input/Input*.TXT", "Output/Output*.TXT"),
        ("input_*.txt", "*.out"),
        ("in.*", "out.*"),
        ("in*.dat", "out*.dat"),
        ("i*", "o*"),
        ("I/*", "O/*"),
        ("*in.txt", "*out.txt"),
        ("*.i", "*.o"),
        ("*.inp", "*.OUT"),
        ("*.dat", "*.res"),
        ("*.in", "*.in.ok"),
        ("*", "*.correct"),
        ("*.txt", "*.ans"),
        ("*.txt", "*a.txt"),
        ("*.txt", "*.txt.expected"),
        ("test*.txt", "sol*.txt"),
    ] {
        let [i1, a1, i2, a2] = [(input, "1"), (answer, "1"), (input, "20"), (answer, "20")]
            .map(|(pattern, number)| pattern.replace('*', number));
        let found = paired_with(&format!("{a2} {i1} {i2} {a1}"), &Patterns::Inferred).unwrap();
        let expected = (format!("{i1}>{a1} {i2}>{a2}"), vec![format!("{input} with {answer}")]);
        assert_eq!(found, expected);
    }
}

#[test]
fn names_may_hold_words_of_role_too() {
    for pairs in [
        "walk.in.1a>walk.out.1a walk.in.1b>walk.out.1b walk.in.1i>walk.out.1i walk.in.1o>walk.out.1o",
        "x.in.a>x.out.a x.in.b>x.out.b",
        "in/a.txt>out/a.txt in/i.txt>out/i.txt in/o.txt>out/o.txt in/test.txt>out/test.txt",
        "A/in/1>A/out/1 I/in/1>I/out/1 O/in/1>O/out/1",
        "1/input.txt>1/output.txt Test2/SUM.INP>Test2/sum.out",
        "B.in>B.ok b.in>b.ok",
        "in/1.txt>out/1.txt in/max.txt>out/max.txt in/max_answer.txt>out/max_answer.txt",
        "t_1.txt>t_1.ans t_big_input.txt>t_big_input.ans t_big_output.txt>t_big_output.ans",
        "sumin1.txt>sumout1.txt testInput2.txt>testOutput2.txt testinput3>testoutput3",
        "sum.i1>sum.o1 x_in_1>x_1_out",
    ] {
        assert_eq!(paired(&pairs.replace('>', " ")), pairs);
    }
}

#[test]
fn what_only_resembles_a_pair_is_left_alone() {
    for (names, expected) in [
        ("1.in 1a.in ok1.in 1-out.in", "1-out.in> 1.in> 1a.in> ok1.in>"),
        ("H/01 I/01 N/01 O/01", "H/01> I/01> N/01> O/01>"),
        ("01 A/01", "01> A/01>"),
        ("1.in 1.txt 1a.txt 1b.txt", "1.in>"),
        ("in/1.txt in/1a.txt", "in/1.txt> in/1a.txt>"),
        ("1.in input.tex output.tex test.cpp sol.cpp main main.o", "1.in>"),
        ("1.in input_validators/v/run output_validators/v/run output_format.txt", "1.in>"),
        ("1.in 1.txt 1.ok", "1.in>1.ok"),
        ("1.in a.txt b.txt i.txt o.txt", "1.in>"),
        ("in/1.txt in/max.txt in/max_answer.txt", "in/1.txt> in/max.txt> in/max_answer.txt>"),
        ("1.in 1.out data.txt test.txt result.txt gen/test.txt gen/out.txt", "1.in>1.out"),
    ] {
        assert_eq!(paired(names), expected, "{names}");
    }
}

#[test]
fn files_with_no_partner_are_told_by_the_others() {
    for (names, expected) in [
        ("in/1 out/1 in/big in/README out/3", "?out/3 in/1>out/1 in/big>"),
        ("i1.txt o1.txt i2.txt info.txt o3.txt", "?o3.txt i1.txt>o1.txt i2.txt>"),
        ("1.txt 1.ans 2.txt notes.txt notes2.txt", "1.txt>1.ans 2.txt>"),
        ("1.in 1.out 1.ok 2.in", "1.in>1.out 2.in>"),
        ("1.in jury/key-1.ok expected/big.txt", "1.in> ?expected/big.txt ?jury/key-1.ok"),
        ("x1 x1.a x2 Makefile", "x1>x1.a x2>"),
        ("in/1 out/01", "?out/01 in/1>"),
        ("walk.in.1 1.inp test3.txt notes.txt", "1.inp> test3.txt> walk.in.1>"),
    ] {
        assert_eq!(paired(names), expected, "{names}");
    }
}

#[test]
fn files_that_accompany_the_tests_look_like_answers_whatever_their_word() {
    for (input, answer) in [
        ("*", "*.clue"),
        ("*.IN", "*.OU"),
        ("*.in", "*.txt"),
        ("*.in", "*.out.gz"),
        ("in/*.in", "key/*.key"),
        ("*/input.txt", "*/pattern.txt"),
    ] {
        let [i1, a1, i2, a2] = [(input, "1"), (answer, "1"), (input, "2"), (answer, "2")]
            .map(|(pattern, number)| pattern.replace('*', number));
        assert_eq!(paired(&format!("{i1} {a1} {i2} {a2}")), {
            let mut lines =
                [format!("{i1}>"), format!("{i2}>"), format!("?{a1}"), format!("?{a2}")];
            lines.sort();
            lines.join(" ")
        });
    }
    for (names, expected) in [
        ("1.in 2.in 1.gen 2.gen 1.desc 2.desc 1.in.gz 2.in.gz 1.in~ 2.in~", "1.in> 2.in>"),
        ("1.in 2.in 3.in 2.txt", "1.in> 2.in> 3.in>"),
        ("1.in 1.out 1.txt 2.in 2.txt 3.in 3.txt", "1.in>1.out 2.in> 3.in>"),
    ] {
        assert_eq!(paired(names), expected, "{names}");
    }
}

#[test]
fn the_set_as_a_whole_chooses_and_a_tie_is_no_guess() {
    assert_eq!(paired("1.in 2.in 1.ok 1.res 2.res"), "1.in>1.res 2.in>2.res");
    let names = "in/1.txt out/1.txt ans/1.txt";
    let tie = paired_with(names, &Patterns::Inferred).unwrap_err().to_string();
    assert!(tie.contains("--inputs 'in/*.txt' --answers 'ans/*.txt'"), "{tie}");
    assert!(tie.contains("--inputs 'in/*.txt' --answers 'out/*.txt'"), "{tie}");
}

#[test]
fn given_patterns_override_the_rule() {
    for (names, inputs, answers, expected) in [
        ("in/g/1 out/g/1 ans/g/1", "in/**/*", "ans/*", "?out/g/1 in/g/1>ans/g/1"),
        ("t/1.q t/2.q jury/key-1.r", "*.q", "key-*.r", "t/1.q>jury/key-1.r t/2.q>"),
        ("a/1 a/1.r b/1 b/1.r", "*", "*.r", "a/1>a/1.r b/1>b/1.r"),
    ] {
        let patterns = Patterns::Both(inputs.parse().unwrap(), answers.parse().unwrap());
        assert_eq!(paired_with(names, &patterns).unwrap().0, expected);
    }
    let only = Patterns::Inputs("s*".parse().unwrap());
    assert_eq!(
        paired_with("s1.in s1.out s2.txt b.in b.out", &only).unwrap().0,
        "s1.in>s1.out s2.txt>"
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_two_words_pair_in_any_place_and_case(
        input in select(&["in", "inp", "input", "i", "dat", "test"][..]),
        answer in select(&["out", "output", "o", "ans", "answer", "a", "ok", "sol", "res", "expected", "correct"][..]),
        shape in select(&["@/#", "@/#.txt", "@/@#.txt", "@#", "@_#.txt", "#@.txt", "#-@", "#.@", "x.@.#", "#/@.txt", "x_@_big_#.txt"][..]),
        in_capitals in any::<bool>(),
    ) {
        let name = |word: &str, number: u32| {
            let word = if in_capitals { word.to_uppercase() } else { word.to_owned() };
            shape.replace('@', &word).replace('#', &number.to_string())
        };
        let pairs = [1, 2, 3].map(|number| format!("{}>{}", name(input, number), name(answer, number)));
        let pairs = pairs.join(" ");
        prop_assert_eq!(paired(&pairs.replace('>', " ")), pairs);
    }
}
