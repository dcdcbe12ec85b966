//! Tells the shards of one run from those of another.

use serde_json::{Value, json};

use super::jury::Jury;
use super::opened::Opened;
use crate::package::{Checker, Data, JuryProgram, JurySolution, Test};

impl Jury {
    /// A hash of all that the problem decides about a verdict or a score. It is the same on any
    /// machine that has the same problem, whatever its tools. Nothing is built or run.
    pub(super) fn portable_fingerprint(&self) -> blake3::Hash {
        let package = &self.package;
        let checker = match (&self.configured, &package.checker) {
            (Some(checker), _) => json!(checker.id().to_string()),
            (_, Checker::Tokens(tokens)) => json!(tokens),
            (_, Checker::BuiltIn(problem)) => json!(problem.name()),
            (_, Checker::Program(checker)) => of_program(checker),
        };
        let programs =
            [&package.interactor, &package.grader].map(|program| program.as_ref().map(of_program));
        let validators = package.validators.iter().chain(&package.answer_validators);
        let facts = json!({
            "rules": package.rules(),
            "checker": checker,
            "programs": programs,
            "validators": validators.map(of_program).collect::<Value>(),
            "solutions": package.solutions.iter().map(of_solution).collect::<Value>(),
            "tests": package.tests.iter().map(of_test).collect::<Value>(),
        });
        blake3::hash(facts.to_string().as_bytes())
    }
}

fn of_program(program: &JuryProgram) -> Value {
    json!([program.protocol, program.source.content_hash().to_string()])
}

/// A trusted solution from the command line has no label, and its name is a path on one machine.
fn of_solution(solution: &JurySolution) -> Value {
    let name = Some(&solution.name).filter(|_| !solution.label.is_empty());
    json!([name, solution.source.content_hash().to_string(), solution.expectations])
}

fn of_test(test: &Test) -> Value {
    let mut stored = test.clone();
    stored.answer.take_if(|answer| matches!(answer, Data::Solved));
    let mut generation = None;
    if let Data::Generated(made) = &test.input {
        generation = Some(json!([of_program(&made.generator), made.args, made.file]));
        stored.input = Data::Bytes([].into());
    }
    let content = Opened::open(&stored).ok().and_then(|opened| opened.fingerprint().ok());
    json!([
        test.name,
        test.worth,
        test.validator_args,
        generation,
        content.map(|hash| hash.to_string())
    ])
}
