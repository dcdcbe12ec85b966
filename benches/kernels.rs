//! The reader and the three solvers by themselves: `cargo bench`.

use std::process::Command;

use criterion::{Criterion, Throughput};
use solverd::{bincoin, clubs, keys};

fn generate(problem: &str, shape: &str) -> String {
    let mut solverd = Command::new(env!("CARGO_BIN_EXE_solverd"));
    let output = solverd.args(["generate", problem, "--seed", "1", "--shape", shape]).output();
    String::from_utf8(output.expect("solverd runs").stdout).expect("an input is ASCII")
}

macro_rules! problem {
    ($criterion:ident, $problem:ident, $shapes:expr) => {
        let mut group = $criterion.benchmark_group(stringify!($problem));
        for shape in $shapes {
            let text = generate(stringify!($problem), shape);
            for (form, text) in [("lf", text.clone()), ("crlf", text.replace('\n', "\r\n"))] {
                group.throughput(Throughput::Bytes(text.len() as u64));
                group.bench_function(format!("parse/{shape}/{form}"), |bencher| {
                    bencher.iter(|| $problem::parse(text.as_bytes()).expect("it is valid"));
                });
            }
            let input = $problem::parse(text.as_bytes()).expect("it is valid");
            group.bench_function(format!("solve/{shape}"), |bencher| {
                bencher.iter(|| $problem::solve(&input).expect("it has an answer"));
            });
        }
        group.finish();
    };
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    problem!(criterion, keys, ["random", "few-values", "product"]);
    problem!(criterion, bincoin, ["balanced", "caterpillar"]);
    problem!(criterion, clubs, ["random", "chain"]);
    criterion.final_summary();
}
