//! Turns runs into records: a solution's verdict and score, and the description of its problem.

use std::io;
use std::sync::Arc;

use super::jury::{Jury, Unready};
use super::opened::{Opened, blob_of};
use super::record::{
    GroupRecord, ProblemRecord, PublicExcerpt, SolutionRecord, TestExcerpt, TestRecord,
};
use super::schedule::Runs;
use super::test_run::{TestRun, excerpt_of, outcomes};
use crate::package::{Checker, Data, Disclosure, Scorecard, Test, Verdict};
use crate::protocol::Protocol;
use crate::sandbox::Scratch;

/// Which tests are run, and shown as run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Those that can change the verdict or the score.
    Needed,
    All,
    /// The needed ones up to the first that fails.
    FirstFailure,
}

impl Extent {
    pub(crate) fn needed(self, jury: &Jury, runs: &[Option<TestRun>]) -> Vec<bool> {
        let mut needed = match self {
            Self::All => vec![true; runs.len()],
            _ => jury.package.needed(&outcomes(runs)),
        };
        needed[self.end(runs)..].fill(false);
        needed
    }

    /// The number of tests up to and including one that ends the judging.
    fn end(self, runs: &[Option<TestRun>]) -> usize {
        let is_last = |run: &TestRun| match self {
            Self::All => false,
            Self::FirstFailure => !matches!(run.verdict, Verdict::Accepted),
            // A checker that hangs on one test would most likely hang on each.
            Self::Needed => run.verdict == Verdict::JuryError && run.is_flaky,
        };
        runs.iter()
            .position(|run| run.as_ref().is_some_and(is_last))
            .map_or(runs.len(), |last| last + 1)
    }
}

/// The record of a solution, whose name and author are left for the caller to fill in.
///
/// A result that was not needed is dropped, so the record is the same at any number of workers.
pub(crate) fn conclude(jury: &Jury, runs: Runs, extent: Extent) -> io::Result<SolutionRecord> {
    let Runs { language, not_run, origin, tests: mut runs, .. } = runs;
    let (package, end) = (&jury.package, extent.end(&runs));
    runs[end..].fill(None);
    let card = jury.score(&runs)?;
    let shown = runs
        .into_iter()
        .zip(&card.tests)
        .map(|(run, scored)| run.filter(|_| scored.counts || extent == Extent::All));
    let mut tests: Vec<_> = package.tests.iter().zip(shown).map(test_record).collect();
    for (test, scored) in
        tests.iter_mut().zip(&card.tests).filter(|(it, _)| it.verdict != Verdict::Skipped)
    {
        (test.verdict, test.score) = (scored.verdict, scored.score);
        test.reason = scored
            .checker_fault
            .clone()
            .or(test.reason.take())
            .filter(|_| test.verdict != Verdict::Accepted);
    }
    let named = package.groups.iter().zip(&card.groups).filter(|(group, _)| !group.name.is_empty());
    let groups = named.map(|(group, it)| GroupRecord {
        name: group.name.clone(),
        verdict: it.verdict,
        score: it.score,
    });

    let failing = card.deciding_test.map(|test| &tests[test]);
    let has_stopped = extent == Extent::FirstFailure && card.verdict != Verdict::Accepted;
    let (verdict, score, reason) = match not_run {
        Some((verdict, why)) => {
            (verdict, (verdict == Verdict::CompileError).then_some(0.0), Some(why))
        }
        None => (
            card.verdict,
            card.score,
            card.grader_fault.or(failing.and_then(|test| test.reason.clone())),
        ),
    };
    Ok(SolutionRecord {
        name: String::new(),
        author: String::new(),
        problem: Some(package.name.clone()),
        language,
        verdict,
        score: score.filter(|_| !has_stopped && verdict != Verdict::JuryError).map(rounded),
        reason,
        failing_test: failing.map(|test| Arc::clone(&test.name)),
        origin: match failing.or(tests.iter().find(|test| test.origin.worker.is_some())) {
            Some(test) if origin.is_none() => test.origin.clone(),
            _ => origin.into(),
        },
        expected: None,
        as_expected: None,
        notes: Vec::new(),
        groups: groups.collect(),
        tests,
    })
}

/// The record of a problem, with what was found while it was read and built.
pub(crate) fn describe(jury: &Jury) -> ProblemRecord {
    let package = &jury.package;
    let unready = jury.unready().map(Unready::finding).cloned();
    ProblemRecord {
        name: package.name.clone(),
        checker: jury.checker_in_words(),
        time_limit_seconds: jury.time_limit().as_secs_f64(),
        memory_limit_bytes: jury.memory_limit(),
        tests: package.tests.len(),
        max_score: package.max_score.unwrap_or(f64::INFINITY),
        lowest_wins: package.lowest_wins,
        findings: package.findings.iter().cloned().chain(unready).collect(),
        excerpts: package.tests.iter().map(|test| test_excerpt(jury, test)).collect(),
    }
}

impl Jury {
    /// Scores `runs`, with the package's own grader if it has one.
    pub(crate) fn score(&self, runs: &[Option<TestRun>]) -> io::Result<Scorecard> {
        let mut machine_error = None;
        let card = self.package.score(&outcomes(runs), &mut |arguments, text| {
            self.grade(arguments, text)
                .unwrap_or_else(|error| Err(machine_error.insert(error).to_string()))
        });
        machine_error.map_or(Ok(card), Err)
    }

    /// What the grader prints, or what it did wrong.
    pub(super) fn grade(
        &self,
        arguments: &[String],
        text: &str,
    ) -> io::Result<Result<String, String>> {
        if let Some(remote) = self.remote.as_ref().filter(|_| self.unready().is_none()) {
            return remote.grade(arguments, text);
        }
        let Some(grader) = self.programs().ok().and_then(|programs| programs.grader.as_ref())
        else {
            return Ok(Err("the jury's grader cannot be run".to_owned()));
        };
        let key = serde_json::json!(["grade", grader.id().to_hex().as_str(), arguments, text]);
        self.toolchain.cache.remember(&key, || {
            let finished = self.run_own(grader, arguments, text.as_bytes(), &Scratch::new()?)?;
            Ok(match finished.ending.failure(self.own_limits()) {
                Some((_, how)) => Err(format!("the jury's grader {how}")),
                None => Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
            })
        })
    }
}

fn test_record((test, run): (&Test, Option<TestRun>)) -> TestRecord {
    let cost = run.as_ref().and_then(|run| run.cost);
    let (verdict, reused) =
        run.as_ref().map_or((Verdict::Skipped, false), |run| (run.verdict, run.is_reused));
    let (reason, team_message, output, origin) =
        run.map(|run| (run.reason, run.team_message, run.output, run.origin)).unwrap_or_default();
    TestRecord {
        name: Arc::clone(&test.name),
        verdict,
        score: None,
        reason,
        team_message: team_message.filter(|_| verdict != Verdict::Accepted),
        cpu_seconds: cost.map(|cost| cost.cpu_time.as_micros() as f64 / 1e6),
        wall_seconds: cost.map(|cost| cost.wall_time.as_micros() as f64 / 1e6),
        peak_memory_bytes: cost.map(|cost| cost.peak_memory_bytes),
        reused,
        output,
        origin: origin.into(),
    }
}

fn test_excerpt(jury: &Jury, test: &Test) -> TestExcerpt {
    let opened = Opened::open(test).ok();
    let mut excerpt = TestExcerpt {
        name: Arc::clone(&test.name),
        sample: test.is_sample,
        input: opened.as_ref().map(|opened| excerpt_of(&opened.input)).unwrap_or_default(),
        answer: opened.and_then(|opened| opened.answer).as_ref().map(excerpt_of),
        full_feedback: test.disclosure.full_feedback,
        public: None,
    };
    excerpt.public = public_side(jury, &test.disclosure, &excerpt);
    excerpt
}

/// `None` if whoever may see the test may see all of it.
fn public_side(jury: &Jury, disclosure: &Disclosure, whole: &TestExcerpt) -> Option<PublicExcerpt> {
    let package = &jury.package;
    let [input, answer, interaction] =
        [&disclosure.input, &disclosure.answer, &disclosure.interaction]
            .map(|data| data.as_ref().map(excerpt_of_data));
    // The files of such a test hold what the solution is meant to find out.
    let has_hidden_side = package.interactor.is_some() || package.passes > 1;
    let protocol = match (&jury.configured, &package.checker) {
        (Some(checker), _) => Some(checker.spec.protocol),
        (None, Checker::Program(checker)) => Some(checker.protocol),
        (None, _) => None,
    };
    // Only this protocol tells a message for the jury from one for the author.
    let has_jury_message = protocol == Some(Protocol::Kattis);
    if !has_hidden_side && !has_jury_message && input.is_none() && answer.is_none() {
        return None;
    }
    let own = Some(whole).filter(|_| !has_hidden_side);
    Some(PublicExcerpt {
        input: input.or_else(|| Some(own?.input.clone())),
        answer: answer.or_else(|| own?.answer.clone()),
        interaction,
        shows_output: package.passes == 1,
    })
}

fn excerpt_of_data(data: &Data) -> String {
    blob_of(data).as_ref().map(excerpt_of).unwrap_or_default()
}

/// A sum of equal shares, such as three thirds of 100, must come out whole.
fn rounded(score: f64) -> f64 {
    (score * 1e9).round() / 1e9
}
