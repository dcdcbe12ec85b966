//! Runs a checker or a validator that is a program, whether a package or the config brings it.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::assessment::Assessment;
use super::question::Question;
use crate::package::JuryProgram;
use crate::protocol::{Callable, Ruling, Texts, Tokens};
use crate::sandbox::{Blob, Command, Finished, Launcher, Limits, Scratch, Streams};
use crate::toolchain::{BuildError, Executable, Toolchain};

/// One of the jury's programs, ready to run.
pub(crate) struct JuryExecutable {
    pub(crate) spec: JuryProgram,
    pub(crate) executable: Executable,
    pub(super) limits: Limits,
    launcher: Arc<Launcher>,
}

/// A checker that is a program.
pub(crate) struct CheckerProgram {
    pub(super) program: JuryExecutable,
    health: Mutex<Health>,
}

/// Whether a checker ends at all. One that never does is not waited for again.
enum Health {
    Untried,
    Answers,
    /// It has only ever hung, but one solution's output may have been the cause.
    HasHung,
    /// The checker with this id has hung on the jury's own answer too.
    Hangs {
        id: blake3::Hash,
        ruling: Ruling,
    },
}

impl JuryExecutable {
    /// It runs under `limits`, unless the config gives it its own.
    pub(crate) fn build(
        spec: &JuryProgram,
        toolchain: &Toolchain,
        limits: Limits,
    ) -> Result<Self, BuildError> {
        Ok(Self::new(spec, toolchain.build(&spec.source)?, toolchain, limits))
    }

    /// One that the config names, which has its own limits. Nothing is compiled.
    pub(crate) fn configured(spec: &JuryProgram, toolchain: &Toolchain) -> io::Result<Self> {
        let limits = spec.limits.ok_or_else(|| io::Error::other("it is not of the config"))?;
        Self::build(spec, toolchain, limits).map_err(io::Error::other)
    }

    /// For an `executable` that has been built from `spec` already.
    pub(crate) fn new(
        spec: &JuryProgram,
        executable: Executable,
        toolchain: &Toolchain,
        limits: Limits,
    ) -> Self {
        let (limits, launcher) = (spec.limits.unwrap_or(limits), Arc::clone(&toolchain.launcher));
        Self { spec: spec.clone(), executable, limits, launcher }
    }

    /// Changes whenever it might say something else: with its files, protocol, flags and limits.
    pub(crate) fn id(&self) -> blake3::Hash {
        let facts = serde_json::json!({
            "executable": self.executable.id().to_hex().as_str(),
            "protocol": self.spec.protocol.stored_name(),
            "flags": self.spec.flags,
            "needs_answer": self.spec.needs_answer,
            "limits": self.limits,
        });
        blake3::hash(facts.to_string().as_bytes())
    }

    pub(super) fn run(
        &self,
        command: &Command,
        scratch: &Scratch,
        streams: Streams,
    ) -> io::Result<Finished> {
        self.executable.run(&self.launcher, command, scratch, streams)
    }

    /// Calls it once as a checker, in `scratch` or else in a new folder.
    pub(crate) fn rule(
        &self,
        texts: Texts,
        args: &[String],
        scratch: Option<&Scratch>,
    ) -> io::Result<Ruling> {
        let Some(scratch) = scratch else { return self.rule(texts, args, Some(&Scratch::new()?)) };
        let JuryProgram { protocol, flags, headers, .. } = &self.spec;
        // A large input stays in its file unless it may have a header to lose.
        let whole = (!headers.is_empty()).then(|| texts.input.whole()).transpose()?;
        let stripped = whole.as_deref().map(|input| Blob::Memory(headers.without_header(input)));
        let texts = Texts { input: stripped.as_ref().unwrap_or(texts.input), ..texts };

        let (command, flags) = (self.executable.command(self.limits), [flags, args].concat());
        let callable = Callable { command: &command, protocol: &**protocol, flags: &flags };
        let call = protocol.checker_call();
        let command = callable.prepare(call, scratch, texts)?;
        let stdin = call.stdin.map(|name| scratch.open(name)).transpose()?.map(Into::into);
        let finished = self.run(&command, scratch, Streams { stdin, stdout: None })?;
        callable.ruling(&finished, scratch)
    }
}

impl CheckerProgram {
    pub(super) fn new(program: JuryExecutable) -> Self {
        Self { program, health: Mutex::new(Health::Untried) }
    }

    pub(super) fn check(&self, question: Question) -> io::Result<Assessment> {
        let ruling = self.rule_unless_it_hangs(question)?;
        question.full_marks.apply(ruling.clone(), || match question.answer {
            None => Ok(None),
            Some(answer)
                if question.scratch.is_none() && are_small_and_equal(question.output, answer)? =>
            {
                Ok(Some(ruling))
            }
            Some(answer) => self.rule_on_answer(question, answer).map(Some),
        })
    }

    fn rule_unless_it_hangs(&self, question: Question) -> io::Result<Ruling> {
        let Question { input, output, answer, args, scratch, .. } = question;
        // A checker may hang on an empty output alone, so an empty answer proves nothing.
        let telling_answer = answer.filter(|answer| !is_blank(answer));
        let hangs = |ruling| Health::Hangs { id: self.program.id(), ruling };

        let mut health = self.health.lock();
        if let (Health::HasHung, Some(answer)) = (&*health, telling_answer) {
            let ruling = self.rule_on_answer(question, answer)?;
            *health = if ruling.has_timed_out { hangs(ruling) } else { Health::Answers };
        }
        if let Health::Hangs { id, ruling } = &*health {
            if *id == self.program.id() {
                return Ok(ruling.clone());
            }
            *health = Health::Untried;
        }
        drop(health);

        let texts = Texts { input, output, answer: answer.unwrap_or(&Blob::EMPTY) };
        let ruling = self.program.rule(texts, args, scratch)?;
        let mut health = self.health.lock();
        *health = match (&*health, telling_answer) {
            _ if !ruling.has_timed_out => Health::Answers,
            (Health::Answers | Health::Hangs { .. }, _) => return Ok(ruling),
            (_, Some(answer)) if Tokens::default().compare(output, answer)?.is_none() => {
                hangs(ruling.clone())
            }
            _ => Health::HasHung,
        };
        Ok(ruling)
    }

    fn rule_on_answer(&self, question: Question, answer: &Blob) -> io::Result<Ruling> {
        let texts = Texts { input: question.input, output: answer, answer };
        self.program.rule(texts, question.args, None)
    }
}

fn is_blank(text: &Blob) -> bool {
    matches!(text, Blob::Memory(bytes) if bytes.trim_ascii().is_empty())
}

fn are_small_and_equal(first: &Blob, second: &Blob) -> io::Result<bool> {
    Ok(first.len() == second.len()
        && first.len() <= Blob::SMALL
        && first.whole()? == second.whole()?)
}
