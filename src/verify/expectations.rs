//! Holds one of the jury's solutions to what the package says of it.

use crate::package::{Demand, Expectation, Finding, JurySolution, Package, Scorecard, Verdict};
use crate::text::quote;

/// How far a score may be from the one that a package states, which people round.
const TOLERANCE: f64 = 1e-4;

/// A solution that was run on every test that its expectations depend on.
pub(super) struct ScoredSolution<'a> {
    pub(super) package: &'a Package,
    pub(super) solution: &'a JurySolution,
    pub(super) card: &'a Scorecard,
    /// For each test, whether it is in a group that requires one which failed.
    pub(super) blocked: &'a [bool],
    /// What the checker said of each test.
    pub(super) messages: &'a [&'a str],
}

impl ScoredSolution<'_> {
    /// An error for each expectation that the solution misses, and warnings about near misses.
    pub(super) fn findings(&self) -> Vec<Finding> {
        let path = &self.solution.path;
        let mut findings = Vec::new();
        for expectation in &self.solution.expectations {
            let Some(miss) = self.miss(expectation) else { continue };
            findings.push(Finding::error(path, miss));
            // After a wrong verdict, the other misses would only repeat it.
            if matches!(expectation.demand, Demand::Verdict(_)) {
                return findings;
            }
        }
        let demands = || self.solution.expectations.iter().map(|expectation| &expectation.demand);
        if findings.is_empty() && demands().any(|demand| *demand == Demand::FullMarks) {
            findings.extend(self.shortfall().map(|what| Finding::warning(path, what)));
        }
        findings
    }

    /// An error for each group in which the solution's score is one that the package rules out.
    pub(super) fn impossible_scores(&self) -> impl Iterator<Item = Finding> {
        self.package.groups.iter().zip(&self.card.groups).filter_map(|(group, result)| {
            let (least, most) = (*group.range.start(), *group.range.end());
            let score = result.score.filter(|&score| !is_within(score, least, most))?;
            let name = &self.solution.name;
            let message =
                format!("{name} scores {score} here, which is not from {least} to {most}");
            Some(Finding::error(format!("data/{}", group.name).trim_end_matches('/'), message))
        })
    }

    /// How the solution misses an expectation, if it does.
    fn miss(&self, Expectation { origin, scope, demand }: &Expectation) -> Option<String> {
        let (card, tests) = (self.card, || scope.tests.iter().copied());
        let verdict = |test: usize| {
            if self.blocked[test] { Verdict::Skipped } else { card.tests[test].verdict }
        };
        let of_scope =
            scope.pattern.as_ref().map(|pattern| format!(" of {pattern}")).unwrap_or_default();
        match demand {
            Demand::Verdict(verdicts) => (!verdicts.contains(&card.verdict)).then(|| {
                let got =
                    card.deciding_test.map_or(card.verdict.to_string(), |test| self.got(test));
                match &*self.solution.label {
                    "partially_accepted" => format!(
                        "gets {got}, but {origin} says that the grader accepts it with some points"
                    ),
                    _ => format!("gets {got}, but {origin} says {}", listed(verdicts)),
                }
            }),
            Demand::Permitted(verdicts) => {
                // A test that is not run counts as not accepted, and may be anything else.
                let is_permitted = |test: usize| match verdict(test) {
                    Verdict::Skipped => !self.blocked[test] || verdicts != &[Verdict::Accepted],
                    verdict => verdicts.contains(&verdict),
                };
                let test = tests().find(|&test| !is_permitted(test))?;
                let got = if self.blocked[test] {
                    format!("no chance on {}", self.package.tests[test].name)
                } else {
                    self.got(test)
                };
                Some(format!("gets {got}, but {origin} permits only {}", listed(verdicts)))
            }
            Demand::Required(verdicts) => (!tests().any(|test| verdicts.contains(&verdict(test))))
                .then(|| {
                    format!(
                        "gets {} on no test{of_scope}, but {origin} says it does",
                        listed(verdicts)
                    )
                }),
            Demand::Message(message) => {
                (!tests().any(|test| self.messages[test].contains(message))).then(|| {
                    let message = quote(message.as_bytes());
                    format!("never makes the checker say {message}, but {origin} says it does")
                })
            }
            Demand::Score(range) => {
                let (least, most) = (*range.start(), *range.end());
                let scores = self.scores(scope.pattern.is_some(), &scope.groups, &scope.tests);
                let (place, score) =
                    scores.into_iter().find(|scored| !is_within(scored.1, least, most))?;
                let range =
                    if least < most { format!("{least} to {most}") } else { format!("{most}") };
                Some(format!("scores {score}{place}, but {origin} says {range}"))
            }
            Demand::FullMarks => {
                let failure = self.failure(false)?;
                let score = self.score_below_full_marks()?;
                Some(format!(
                    "{score} with {}, but {origin} says that it passes",
                    self.got(failure)
                ))
            }
            Demand::NotFullMarks => {
                let best = self.package.best_score()?;
                is_within(card.score?, best, best)
                    .then(|| format!("gets full marks, but {origin} says that it does not"))
            }
            Demand::InTime | Demand::TooSlow => None,
        }
    }

    /// The scores that a demand is about, each with words that say where it was earned.
    fn scores(&self, is_part: bool, groups: &[usize], tests: &[usize]) -> Vec<(String, f64)> {
        let (package, card) = (self.package, self.card);
        let part = |name: &str, score: Option<f64>| (format!(" on {name}"), score.unwrap_or(0.0));
        match groups {
            _ if !is_part => vec![(String::new(), card.score.unwrap_or(0.0))],
            [] => tests
                .iter()
                .map(|&test| part(&package.tests[test].name, card.tests[test].score))
                .collect(),
            _ => groups
                .iter()
                .map(|&group| part(&package.groups[group].name, card.groups[group].score))
                .collect(),
        }
    }

    /// A sample that an accepted solution fails, or else the marks that it lacks. This is only a
    /// warning, since a heuristic may be accepted without full marks.
    fn shortfall(&self) -> Option<String> {
        let sample = self.failure(true).map(|test| format!("gets {}", self.got(test)));
        sample.or_else(|| self.score_below_full_marks())
    }

    fn score_below_full_marks(&self) -> Option<String> {
        let (score, best) = (self.card.score?, self.package.best_score()?);
        (!is_within(score, best, best)).then(|| format!("scores {score} of {best}"))
    }

    /// The first sample, or the first other test, that the solution fails.
    fn failure(&self, is_sample: bool) -> Option<usize> {
        self.card.tests.iter().zip(&self.package.tests).position(|(result, test)| {
            result.counts && result.verdict != Verdict::Accepted && test.is_sample == is_sample
        })
    }

    fn got(&self, test: usize) -> String {
        format!("{} on {}", self.card.tests[test].verdict, self.package.tests[test].name)
    }
}

fn is_within(score: f64, least: f64, most: f64) -> bool {
    (least - TOLERANCE..=most + TOLERANCE).contains(&score)
}

fn listed(verdicts: &[Verdict]) -> String {
    let names: Vec<_> = verdicts.iter().map(Verdict::to_string).collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
