//! Has one dropped archive of tests solved. Its report says how each test fared, so a failing test
//! does not keep it from being a job done.

use std::path::Path;
use std::sync::Arc;

use super::decision::{Decision, Product};
use super::setup::{SetError, SetJob, Setup};
use super::task::{HoldKind, TaskEnd};
use super::turns::Turn;
use crate::budget::Budget;
use crate::job::{Cause, Outcome, Refusal, Trace};
use crate::judge::Progress;
use crate::spool::StagedFolder;
use crate::stop::Stop;
use crate::text::printable_path;

/// `archive` is a private copy of the file that was dropped as `name`.
pub(super) fn solve(
    name: &Path,
    archive: &Path,
    out: StagedFolder,
    setup: &Setup,
    turn: Turn,
    budget: &Budget,
    stop: &Stop,
) -> Result<Decision, TaskEnd> {
    // On a cluster the work is done by other machines, and needs no turn here.
    let is_local = setup.config.cluster.is_none();
    let workers = if is_local { turn.threads() } else { setup.workers };
    let in_hand = Arc::clone(&turn.in_hand);
    let on_delay = Box::new(move || in_hand.pause());
    let wait_for_turn =
        Arc::new(move || if is_local { turn.advance(1) } else { turn.in_hand.advance(1) });
    let mut trace = Trace::default();
    // A set that fails raises its stop, and that must not stop the daemon.
    let job = SetJob {
        archive: archive.into(),
        out: out.path(),
        workers,
        budget: budget.clone(),
        stop: stop.child(),
        wait_for_turn,
        on_delay,
    };
    let solved = trace.time("solve", || (setup.solve_set)(job));
    let in_own_words = |why: String| {
        let why = why.replace(&printable_path(&out.path()), "the outbox");
        why.replace(&printable_path(archive), &printable_path(name))
    };
    let result = match solved {
        Ok(report) if !report.is_complete() => return Err(TaskEnd::Undecided),
        Ok(report) => {
            trace.notes.extend(report.to_string().lines().take(2).map(String::from));
            match report.why_unopened() {
                Some(why) => Err(Refusal::new(Cause::Malformed, why)),
                None => Ok(report.to_json().into_bytes()),
            }
        }
        Err(SetError::Machine(why)) => {
            return Err(TaskEnd::held(HoldKind::Machine, in_own_words(why)));
        }
        Err(SetError::Unusable(why)) => {
            let why =
                why.split("\nhelp: ").next().unwrap_or_default().trim_end().replace('\n', " ");
            Err(Refusal::new(Cause::Malformed, in_own_words(why)))
        }
    };
    let outcome = Outcome { choice: None, trace, result };
    Ok(Decision { outcome, hash: None, product: Product::Folder(out), score: None })
}
