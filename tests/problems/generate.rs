//! The dimensions that `generate` takes beside the size.

use super::common::*;

fn generate(line: &str) -> Ran {
    let args: Vec<_> = ["generate", "--seed", "5"].into_iter().chain(line.split(' ')).collect();
    Workdir::new().run(&args)
}

/// The lines of an input that must be legal, as words.
fn legal(line: &str) -> Vec<Vec<String>> {
    let ran = generate(line);
    assert_eq!(ran.stderr, "", "{line}");
    ran.exits(0).lines().map(|line| line.split(' ').map(String::from).collect()).collect()
}

#[test]
fn each_problem_takes_its_second_dimension() {
    for shape in ["random", "mixed", "tenths"] {
        let lines = legal(&format!("keys --size 4 --cases 7 --shape {shape}"));
        assert_eq!(lines.iter().filter(|line| !line[0].contains('.')).count(), 7 + 1);
    }
    for shape in ["random", "mixed", "last-differs"] {
        let lines = legal(&format!("bincoin --size 7 --k 63 --shape {shape}"));
        assert_eq!((lines[0].join(" ").as_str(), lines.len()), ("7 63", 1 + 63));
    }
    for shape in ["random", "mixed", "chain", "dense", "trap"] {
        for edges in [0, 5, 30, 45] {
            let lines = legal(&format!("clubs --size 10 --edges {edges} --shape {shape}"));
            assert_eq!(lines[1..].iter().map(|line| line.len() - 1).sum::<usize>(), edges);
        }
    }
}

#[test]
fn an_impossible_dimension_is_wrong_usage() {
    generate("clubs --size 10 --edges 46").fails(2, "from 0 to 45, found 46");
    generate("keys --cases 0").fails(2, "a number of cases from 1");
    generate("clubs --k 3").fails(2, "clubs takes --edges, and not --k");
    assert_contains(&generate("bincoin --size 3 --k 2").stderr, "beyond the statement");
}
