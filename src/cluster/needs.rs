//! What a worker has, and what a job needs of it.
//!
//! Every release keeps the fields `name` and `release`, so that each can say whom it has met.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::job::CheckerUse;
use crate::text::printable;
use crate::toolchain::{Installed, Need};

pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct WorkerInfo {
    /// It is new at each start.
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) release: String,
    /// How many jobs it does at once.
    pub(super) slots: usize,
    /// By their names in lower case.
    pub(super) problems: BTreeMap<String, ProblemInfo>,
    /// There are none unless it runs solutions.
    pub(super) languages: Vec<Installed>,
    /// The layers of its sandbox.
    pub(super) sandbox: Vec<String>,
    /// A worker with twice the speed takes half the CPU time.
    pub(super) speed: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ProblemInfo {
    pub(super) version: String,
    pub(super) checker: CheckerUse,
}

/// Jobs with equal needs share a queue, from which every worker that meets them pulls.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Needs {
    release: String,
    pub(super) ability: Ability,
    /// The ids of the workers that have shown that they cannot do it.
    pub(super) except: BTreeSet<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Ability {
    /// Any version will do, unless one is given.
    Problem {
        name: String,
        version: Option<String>,
    },
    Languages(Vec<Need>),
}

impl WorkerInfo {
    pub(super) fn runs_solutions(&self) -> bool {
        !self.languages.is_empty()
    }

    pub(super) fn has(&self, need: &Need) -> bool {
        self.languages.iter().any(|installed| need.is_met_by(installed))
    }

    pub(super) fn problem(&self, name: &str) -> Option<&ProblemInfo> {
        self.problems.get(&name.to_lowercase())
    }

    /// Its languages and its kind of processor, in printable words.
    pub(super) fn shown_languages(&self) -> String {
        let names: Vec<_> = self.languages.iter().map(|language| &*language.name).collect();
        printable(names.join(", ").as_bytes())
    }

    pub(super) fn says(&self, words: &str) -> String {
        printable(format!("the worker {} says: {words}", self.name).as_bytes())
    }

    pub(super) fn shown_name(&self) -> String {
        printable(self.name.as_bytes())
    }
}

impl Needs {
    pub(super) fn problem(name: &str, version: Option<String>) -> Self {
        Self::new(Ability::Problem { name: name.to_lowercase(), version })
    }

    pub(super) fn languages(mut languages: Vec<Need>) -> Self {
        languages.sort_by(|one, other| one.name.cmp(&other.name));
        languages.dedup_by(|one, other| one.name == other.name);
        Self::new(Ability::Languages(languages))
    }

    fn new(ability: Ability) -> Self {
        Self { release: RELEASE.to_owned(), ability, except: BTreeSet::new() }
    }

    /// The name of their queue, which is both a token of a subject and the name of a consumer.
    pub(super) fn queue(&self) -> String {
        blake3::hash(serde_json::json!(self).to_string().as_bytes()).to_hex()[..20].to_owned()
    }

    pub(super) fn are_met_by(&self, worker: &WorkerInfo) -> bool {
        let is_able = match &self.ability {
            Ability::Problem { name, version } => worker
                .problem(name)
                .is_some_and(|own| version.as_ref().is_none_or(|version| *version == own.version)),
            Ability::Languages(all) => {
                worker.runs_solutions() && all.iter().all(|need| worker.has(need))
            }
        };
        is_able && worker.release == self.release && !self.except.contains(&worker.id)
    }

    /// The languages, of which a problem needs none.
    pub(super) fn needed_languages(&self) -> &[Need] {
        if let Ability::Languages(languages) = &self.ability { languages } else { &[] }
    }
}
