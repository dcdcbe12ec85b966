//! Has one dropped archive of tests solved. Its report says how each test fared, so a failing test
//! does not keep it from being a job done.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

use super::decision::{Decision, Product};
use super::setup::{SetError, SetJob, Setup};
use super::task::{HoldKind, TaskEnd};
use super::turns::Turn;
use crate::job::{Cause, Outcome, Refusal, Stop, Trace};
use crate::judge::Progress;
use crate::pool::Budget;
use crate::spool::{StagedFolder, Trouble};
use crate::text::printable_path;

/// How soon a set hears that the daemon is stopping.
const STOP_DELAY: Duration = Duration::from_millis(20);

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
    let solved = with_own_stop(stop, |stop| {
        let (archive, out, budget) = (archive.into(), out.path(), budget.clone());
        let job = SetJob { archive, out, workers, budget, stop, wait_for_turn, on_delay };
        trace.time("solve", || (setup.solve_set)(job))
    });
    let solved = solved.map_err(|error| Trouble(format!("cannot start a thread: {error}")))?;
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

/// Gives `work` a stop that follows the daemon's. A set that fails raises its stop, and that must
/// not stop the daemon.
fn with_own_stop<T>(daemons: &Stop, work: impl FnOnce(Stop) -> T) -> io::Result<T> {
    let (own, (running, ended)) = (Stop::default(), crossbeam_channel::bounded::<()>(0));
    thread::scope(|scope| {
        let _running = running;
        thread::Builder::new().spawn_scoped(scope, || {
            while ended.recv_timeout(STOP_DELAY) == Err(RecvTimeoutError::Timeout) {
                if daemons.is_raised() {
                    own.raise();
                }
            }
        })?;
        Ok(work(own.clone()))
    })
}
