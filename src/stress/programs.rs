//! The programs of a search: the solution, and those that make, validate and answer its inputs.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::candidate::Candidate;
use super::outcome::{Failure, Fault};
use super::reference::{Reference, right_solution};
use super::validators::Validators;
use crate::config::Config;
use crate::judge::{Jury, Loaded, Schedule, Unready, given_program};
use crate::package::{Checker, Data, JuryProgram, Test, Verdict};
use crate::problems::{self, Problem};
use crate::protocol::Protocol;
use crate::sandbox::Scratch;
use crate::stop::Stop;
use crate::text::printable_path;
use crate::toolchain::{BuildError, Executable};

pub(super) const NO_REFERENCE: &str =
    "nothing knows the right answers to new inputs\nhelp: give a trusted solution with --against";

/// The files that the command line names.
pub(crate) struct Sources<'a> {
    pub(crate) solution: &'a Path,
    pub(crate) generator: Option<&'a Path>,
    pub(crate) validator: Option<&'a Path>,
    /// That of the validator.
    pub(crate) protocol: Protocol,
    /// Whether the package's main solution is one that `--against` named.
    pub(crate) is_against: bool,
}

pub(crate) struct Programs {
    pub(super) jury: Jury,
    pub(super) built_in: Option<&'static dyn Problem>,
    pub(super) validators: Validators,
    solution: Executable,
    generator: Option<Executable>,
    reference: Option<Reference>,
    /// A right solution to an interactive problem. It gives no answers, but shows that a test is fair.
    witness: Option<Executable>,
}

impl Programs {
    /// Compiles them all.
    pub(crate) fn build(config: &Config, jury: Jury, sources: &Sources) -> Result<Self, Fault> {
        jury.ready().map_err(Clone::clone)?;
        let built_in =
            problems::find(&jury.package.name).filter(|_| jury.package.validators.is_empty());
        let given = |path: &Path| {
            let (name, protocol) = (printable_path(path), sources.protocol);
            Ok::<_, Fault>(JuryProgram::new(name, given_program(path)?, protocol))
        };
        let (generator, validator) = (sources.generator.map(given), sources.validator.map(given));
        if built_in.is_none() && generator.is_none() && jury.package.tests.is_empty() {
            return Err(Fault::usage(
                "there are no inputs to try\n\
                 help: name a built-in problem with --problem, or give --generator and --against",
            ));
        }
        let reference = Reference::find(config, &jury, built_in, sources.is_against)?;
        let solution = jury.build_solution(&given_program(sources.solution)?);
        let solution = solution.map_err(|error| match error {
            BuildError::Rejected(errors) => Fault::NotCompiled(errors),
            other => io::Error::other(other).into(),
        })?;
        let programs = Self {
            generator: generator.transpose()?.map(|it| jury.build(&it)).transpose()?,
            validators: Validators::build(config, &jury, built_in, validator.transpose()?)?,
            witness: jury
                .package
                .interactor
                .as_ref()
                .map(|_| right_solution(&jury))
                .transpose()?
                .flatten(),
            jury,
            built_in,
            solution,
            reference,
        };
        if !programs.can_judge_new_inputs() && (programs.has_generator() || !programs.has_answers())
        {
            return Err(Fault::usage(NO_REFERENCE));
        }
        Ok(programs)
    }

    /// Without a reference, the checker must do without an answer. If the tests have answers, it
    /// probably does not.
    pub(super) fn can_judge_new_inputs(&self) -> bool {
        self.reference.is_some() || !(self.jury.needs_answers() || self.has_answers())
    }

    fn has_answers(&self) -> bool {
        self.jury.package.tests.iter().flat_map(|test| &test.answer).any(|answer| size(answer) > 0)
    }

    /// What the user should know before the search begins.
    pub(super) fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let has_no_answers =
            self.reference.is_none() && self.witness.is_none() && self.can_judge_new_inputs();
        let has_grammar = self.validators.is_empty() && !self.jury.package.validators.is_empty();
        let warnings = [
            (has_no_answers, "there is no reference, so the checker is given empty answers"),
            (has_grammar, "the package's validators are not used, since one of them is no program"),
        ];
        warnings.into_iter().filter_map(|(holds, warning)| holds.then_some(warning))
    }

    /// Tries a checker whose protocol nobody has named on the first `candidates`.
    pub(super) fn try_protocol(
        &self,
        candidates: impl Iterator<Item = Result<Candidate, Fault>>,
    ) -> Result<(), Fault> {
        if !self.jury.is_protocol_assumed {
            return Ok(());
        }
        let (candidates, mut tests) = (candidates.collect::<Result<Vec<_>, _>>()?, Vec::new());
        for Candidate { input, like, answer } in &candidates {
            let mut test =
                Loaded { test: like, input: input.into(), answer: answer.as_ref().map(Cow::from) };
            if let (None, Some(reference)) = (answer, &self.reference) {
                test.answer = Some(reference.answer(&self.jury, &test)?.into());
            }
            tests.push(test);
        }
        let (tests, stop) =
            (tests.iter().map(Loaded::as_opened).collect::<Vec<_>>(), &Stop::default());
        let schedule = Schedule { workers: 1, cluster: None, force: false, stop, progress: &() };
        let fault = self.jury.try_protocol_on(&tests, schedule)?;
        fault.map_or(Ok(()), |fault| Err(Unready::Faulty(fault).into()))
    }

    /// Fails if the reference, asked again, gives an answer that its first one rules out.
    pub(super) fn confirm_answer(&self, failure: &Failure) -> Result<(), Fault> {
        let Candidate { input, like, .. } = &failure.candidate;
        let Some(reference) =
            self.reference.as_ref().filter(|_| failure.candidate.answer.is_none())
        else {
            return Ok(());
        };
        let answer = failure.answer.as_deref().map(Cow::Borrowed);
        let test = Loaded { test: like, input: Cow::Borrowed(input), answer };
        let again = reference.answer(&self.jury, &test)?;
        if Some(&again) == failure.answer.as_ref()
            || self.jury.check(&test, &again)?.verdict == Verdict::Accepted
        {
            return Ok(());
        }
        let message =
            "the reference is not deterministic: it gave two answers that disagree".into();
        Err(Fault::Jury { message, input: Some(input.clone()) })
    }

    pub(crate) fn jury(&self) -> &Jury {
        &self.jury
    }

    pub(super) fn has_generator(&self) -> bool {
        self.generator.is_some()
    }

    pub(super) fn generate(&self, seed: u32) -> Result<Vec<u8>, Fault> {
        let generator = self.generator.as_ref().ok_or_else(|| io::Error::other("no generator"))?;
        let finished = self.jury.run_own(generator, &[seed.to_string()], b"", &Scratch::new()?)?;
        let Some((_, how)) = finished.ending.failure(self.jury.own_limits()) else {
            return Ok(finished.stdout);
        };
        let lines =
            [vec![format!("the generator {how}, with the seed {seed}")], finished.stderr_tail()];
        Err(Fault::Jury {
            message: generator.with_own_names(&lines.concat().join("\n")),
            input: None,
        })
    }

    /// Runs the solution on a legal input, with `slack` times the time limit.
    pub(super) fn run(&self, candidate: &Candidate, slack: f64) -> Result<Option<Failure>, Fault> {
        let Candidate { input, like, answer } = candidate;
        let answer = answer.as_deref().map(Cow::Borrowed);
        let mut test = Loaded { test: like, input: Cow::Borrowed(input), answer };
        let answer = |test: &Loaded| {
            self.reference.as_ref().map(|it| it.answer(&self.jury, test)).transpose()
        };
        // A built-in checker needs no answer, so one is worked out only when it will be shown.
        let can_wait = matches!(self.jury.package.checker, Checker::BuiltIn(_))
            && matches!(self.reference, Some(Reference::BuiltIn(_)));
        if !can_wait && test.answer.is_none() {
            test.answer = answer(&test)?.map(Cow::Owned);
        }
        let run = self.jury.run(&self.solution, &test, self.jury.time_limit().mul_f64(slack))?;
        if run.verdict != Verdict::Accepted {
            self.require_fairness(&test)?;
        }
        let reason = run.reason.clone().unwrap_or_default();
        match run.verdict {
            Verdict::Accepted => Ok(None),
            Verdict::JuryError => Err(Fault::Jury { message: reason, input: Some(input.clone()) }),
            verdict => Ok(Some(Failure {
                candidate: candidate.clone(),
                verdict,
                reason,
                output: run.output.unwrap_or_default(),
                answer: if can_wait { answer(&test)? } else { test.answer.map(Cow::into_owned) },
            })),
        }
    }

    /// A validator may be more lenient than the statement, and no solution can pass such an input.
    fn require_fairness(&self, test: &Loaded) -> Result<(), Fault> {
        let Some(witness) = &self.witness else { return Ok(()) };
        match self.jury.run(witness, test, self.jury.time_limit())?.verdict {
            Verdict::Accepted => Ok(()),
            verdict => Err(Fault::Jury {
                message: format!("the reference gets {verdict} on an input too"),
                input: Some(test.input.to_vec()),
            }),
        }
    }

    /// The settings for inputs that are not the package's own: those of its last test, whose group
    /// usually has the widest limits.
    pub(super) fn usual_test(&self) -> Arc<Test> {
        let empty = Data::Bytes(Arc::default());
        let blank = || Test { is_loose: true, ..Test::new("input", String::new(), empty, None) };
        Arc::new(self.jury.package.tests.last().cloned().unwrap_or_else(blank))
    }
}

/// The size of an input or an answer, which is 0 if it is still to be made.
pub(super) fn size(data: &Data) -> u64 {
    match data {
        Data::Stored(source) => source.size(),
        Data::Bytes(bytes) => bytes.len() as u64,
        Data::Generated(_) | Data::Solved => 0,
    }
}
