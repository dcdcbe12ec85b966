//! Checks all of a package but its solutions: the tests, the validators and the checker.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use bytesize::ByteSize;

use super::checker::CheckerProbe;
use super::memo::hash;
use super::validator::{Question, Validator, is_grammar};
use crate::judge::junk;
use crate::judge::jury::{Jury, Loaded};
use crate::judge::schedule::Schedule;
use crate::judge::send::SentValidator;
use crate::package::{Assertion, Data, Finding, JuryProgram, Level, Probe, Test, Verdict};
use crate::toolchain::BuildError;

/// The jury must be ready.
pub(super) fn inspect(jury: &Jury, schedule: Schedule) -> io::Result<Vec<Finding>> {
    let (package, mut findings) = (&jury.package, Vec::new());
    let inspection = Inspection {
        jury,
        inputs: Validators::build(jury, &package.validators, schedule, &mut findings)?,
        answers: Validators::build(jury, &package.answer_validators, schedule, &mut findings)?,
        checker: CheckerProbe::new(jury, schedule.force),
    };
    if package.validators.is_empty() {
        findings.push(Finding::warning(".", "the package has no input validator"));
    }
    let tests = schedule.each(&package.tests, |test| inspection.test(test))?;
    findings.extend(duplicates(&package.tests, &tests));
    let mut unaccepted = tests.iter().filter_map(|test| test.unaccepted_answer.as_ref());
    // Some packages keep no outputs in their answer files, so one warning stands for all.
    findings.extend(unaccepted.next().cloned());
    findings.extend(tests.into_iter().flat_map(|test| test.findings));
    findings
        .extend(schedule.each(&package.probes, |it| inspection.probe(it))?.into_iter().flatten());
    if !schedule.stop.is_raised() {
        findings.extend(inspection.try_junk()?);
        findings.extend(inspection.checker.try_junk()?);
    }
    Ok(findings)
}

/// What the validators say of the inputs that there are, for a jury that is not ready. An invalid
/// input may be why its answers could not be made.
pub(super) fn inspect_inputs(jury: &Jury, schedule: Schedule) -> io::Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let validators = Validators::build(jury, &jury.package.validators, schedule, &mut findings)?;
    let rejections = schedule.each(&jury.package.tests, |test| {
        let question = Test { answer: None, ..test.clone() };
        let Ok(loaded) = Loaded::read(&question) else { return Ok(None) };
        Ok(validators
            .objection(test, &loaded.input, None)?
            .map(|why| Finding::error(&test.path, why)))
    })?;
    findings.extend(rejections.into_iter().flatten());
    Ok(findings)
}

/// A package's validators of inputs, or those of answers.
struct Validators<'a> {
    programs: &'a [JuryProgram],
    /// Each with its index among `programs`.
    members: Vec<(usize, BuiltValidator<'a>)>,
    /// Whether all could be built. If not, what the others accept proves nothing.
    are_all_built: bool,
}

enum BuiltValidator<'a> {
    Here(Box<Validator<'a>>),
    OnWorkers(SentValidator<'a>),
}

impl<'a> BuiltValidator<'a> {
    fn build(jury: &'a Jury, program: &'a JuryProgram, force: bool) -> Result<Self, BuildError> {
        Ok(match &jury.remote {
            None => Self::Here(Validator::build(&jury.toolchain, program, force)?.into()),
            Some(it) => Self::OnWorkers(SentValidator::build(it, program, is_grammar(program))?),
        })
    }

    fn objection(&self, question: Question) -> io::Result<Option<String>> {
        let Question { test, text, args, input } = question;
        match self {
            Self::Here(validator) => validator.objection(question),
            Self::OnWorkers(validator) => {
                let data = |bytes: &[u8]| Data::Bytes(bytes.into());
                let (input, answer) = (data(input.unwrap_or(text)), input.map(|_| data(text)));
                validator.objection(&Test { input, answer, ..test.clone() }, args)
            }
        }
    }
}

impl<'a> Validators<'a> {
    fn build(
        jury: &'a Jury,
        programs: &'a [JuryProgram],
        schedule: Schedule,
        findings: &mut Vec<Finding>,
    ) -> io::Result<Self> {
        let built =
            schedule.each(programs, |it| Ok(BuiltValidator::build(jury, it, schedule.force)))?;
        let mut members = Vec::new();
        for (index, built) in built.into_iter().enumerate() {
            let name = &programs[index].name;
            match built {
                Ok(validator) => members.push((index, validator)),
                Err(BuildError::Machine(error)) => return Err(error),
                Err(BuildError::NotInstalled(why)) => {
                    findings.push(Finding::warning(name, format!("is not run: {why}")))
                }
                Err(BuildError::Rejected(why)) => {
                    findings.push(Finding::error(name, format!("does not compile\n{why}")))
                }
            }
        }
        Ok(Self { programs, are_all_built: members.len() == programs.len(), members })
    }

    /// The first objection to `text`, which is the input of `test`, or else an answer to `input`.
    fn objection(
        &self,
        test: &Test,
        text: &[u8],
        input: Option<&[u8]>,
    ) -> io::Result<Option<String>> {
        for (index, validator) in &self.members {
            let args = test.validator_args.get(*index).filter(|_| input.is_none());
            let args = args.map_or(&[][..], Vec::as_slice);
            if let Some(why) = validator.objection(Question { test, text, args, input })? {
                let is_from_windows = memchr::memmem::find(text, b"\r\n").is_some();
                let hint =
                    if is_from_windows { "\nhelp: it has the line breaks of Windows" } else { "" };
                return Ok(Some(format!(
                    "is rejected by {}: {why}{hint}",
                    self.programs[*index].name
                )));
            }
        }
        Ok(None)
    }
}

struct Inspection<'a> {
    jury: &'a Jury,
    inputs: Validators<'a>,
    answers: Validators<'a>,
    checker: CheckerProbe<'a>,
}

/// What is known of one test.
#[derive(Default)]
struct Inspected {
    /// A hash of all that a solution is given, by which equal tests are found.
    input: Option<blake3::Hash>,
    findings: Vec<Finding>,
    unaccepted_answer: Option<Finding>,
}

impl Inspection<'_> {
    fn test(&self, test: &Test) -> io::Result<Inspected> {
        let mut inspected = Inspected::default();
        let findings = &mut inspected.findings;
        let loaded = match Loaded::read(test) {
            Ok(loaded) => loaded,
            Err(why) => {
                return Ok(Inspected {
                    findings: vec![Finding::error(&test.path, why.of_the_jury()?)],
                    ..inspected
                });
            }
        };
        let (input, answer) = (&*loaded.input, loaded.answer.as_deref().unwrap_or_default());
        let package = &self.jury.package;
        // An interactor may take the whole test from the answer file.
        let secret = if package.interactor.is_some() { answer } else { &[] };
        let rest = format!("{:?}", (&test.args, &test.files));
        inspected.input = Some(hash(&[input, secret, rest.as_bytes()]));

        let objection = self.inputs.objection(test, input, None)?;
        findings.extend(objection.map(|why| Finding::error(&test.path, why)));
        let path = test.answer_path();
        let objection = self.answers.objection(test, answer, Some(input))?;
        findings.extend(objection.map(|why| Finding::error(&path, why)));
        if let Some(limit) = package.limits.output_bytes.filter(|&it| answer.len() as u64 > it) {
            let limit = ByteSize(limit).display().iec();
            findings
                .push(Finding::error(&path, format!("is larger than the output limit of {limit}")));
        }
        if self.checker.program().is_some() && !test.is_sample {
            let opinion = self.checker.opinion(&loaded, answer)?;
            if !matches!(opinion.verdict, Verdict::Accepted | Verdict::PartialCredit) {
                let message =
                    format!("is the first answer that, as an output, gets {}", opinion.in_words());
                inspected.unaccepted_answer = Some(Finding::warning(path, message));
            }
        }
        Ok(inspected)
    }

    /// An error if the validators or the checker do not do as `probe` claims.
    fn probe(&self, Probe { path, test, assertion }: &Probe) -> io::Result<Option<Finding>> {
        let fault = match Loaded::read(test) {
            Ok(loaded) => self.fault(&loaded, assertion)?,
            Err(why) => Some(why.of_the_jury()?),
        };
        Ok(fault.map(|fault| Finding::error(path, fault)))
    }

    fn fault(&self, loaded: &Loaded, assertion: &Assertion) -> io::Result<Option<String>> {
        let (test, input) = (loaded.test, &*loaded.input);
        let answer = loaded.answer.as_deref().unwrap_or_default();
        let missed = "should be invalid, but no validator rejects it";
        Ok(match assertion {
            Assertion::ValidInput => self.inputs.objection(test, input, None)?,
            Assertion::InvalidInput => {
                let is_accepted = self.inputs.objection(test, input, None)?.is_none();
                (is_accepted && self.inputs.are_all_built).then(|| missed.to_owned())
            }
            Assertion::InvalidAnswer => {
                let is_accepted = self.answers.objection(test, answer, Some(input))?.is_none()
                    && self.checker.opinion(loaded, answer)?.verdict == Verdict::Accepted;
                (is_accepted && self.answers.are_all_built).then(|| missed.to_owned())
            }
            Assertion::Output { output, verdict } => {
                match Loaded::read(&Test { input: output.clone(), answer: None, ..test.clone() }) {
                    Err(why) => Some(why.of_the_jury()?),
                    Ok(output) => {
                        let opinion = self.checker.opinion(loaded, &output.input)?;
                        let is_right = opinion.verdict == *verdict
                            || (opinion.verdict, *verdict)
                                == (Verdict::PartialCredit, Verdict::Accepted);
                        let said = opinion.in_words();
                        (!is_right)
                            .then(|| format!("should get {verdict} as an output, but gets {said}"))
                    }
                }
            }
        })
    }

    /// A finding about the gravest junk that all the input validators accept.
    fn try_junk(&self) -> io::Result<Option<Finding>> {
        let mut tests = self.jury.package.tests.iter().flat_map(Loaded::read);
        let validators = Some(&self.inputs).filter(|validators| validators.are_all_built);
        let (Some((first, _)), Some(test)) =
            (validators.and_then(|it| it.members.first()), tests.next())
        else {
            return Ok(None);
        };
        // Random text or an empty file is a valid input to a few problems, so those only warn.
        let mut all_junk =
            vec![(Level::Error, junk::random_bytes()), (Level::Warning, junk::random_text())];
        all_junk.push((Level::Warning, junk::after(&test.input)));
        if !test.input.is_empty() && tests.all(|test| !test.input.is_empty()) {
            all_junk.push((Level::Warning, junk::empty()));
        }
        for (level, junk) in all_junk {
            if self.inputs.objection(test.test, &junk.bytes, None)?.is_none() {
                let others =
                    if self.inputs.members.len() > 1 { ", as all validators do" } else { "" };
                let message = format!("accepts {} as an input{others}", junk.name);
                return Ok(Some(Finding {
                    level,
                    path: self.inputs.programs[*first].name.clone(),
                    message,
                }));
            }
        }
        Ok(None)
    }
}

/// A warning for each test whose input is a copy of an earlier one's, and no link to it.
fn duplicates(tests: &[Test], inspected: &[Inspected]) -> Vec<Finding> {
    fn real_path(test: &Test) -> Option<&Path> {
        if let Data::Stored(source) = &test.input { source.path() } else { None }
    }
    let (mut by_input, mut findings) = (HashMap::<_, Vec<&Test>>::new(), Vec::new());
    for (test, input) in
        tests.iter().zip(inspected).filter_map(|(test, it)| Some((test, it.input?)))
    {
        let equals = by_input.entry(input).or_default();
        if equals.iter().all(|equal| real_path(equal) != real_path(test)) {
            let message = |first: &&Test| format!("has the same input as {}", first.path);
            findings
                .extend(equals.first().map(|first| Finding::warning(&test.path, message(first))));
            equals.push(test);
        }
    }
    findings
}
