//! Waits for a worker that can run some programs, or else says why none can.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::needs::{Needs, WorkerInfo};
use super::sender::{REMEMBERED_FILES, Sender};
use crate::judge::Failure;
use crate::judge::open_test::FileId;
use crate::judge::record::speed_difference;
use crate::stop::Stop;
use crate::toolchain::Need;

/// How often those who wait look for new workers.
const TICK: Duration = Duration::from_millis(250);
/// How long workers have to show up before something is done about it.
const SHORT_WAIT: Duration = Duration::from_secs(2);
/// How long a language has to be missing before a solution is skipped. Workers connect one by one.
const LAST_CHANCE: Duration = Duration::from_secs(5);

/// The workers that run solutions, as one driver sees them.
pub(crate) struct Judges {
    pub(super) sender: Arc<Sender>,
    /// Whether to warn and wait while no worker can take a job, and not to fail.
    pub(super) waits: bool,
    small_files: Mutex<HashMap<FileId, Vec<u8>>>,
}

/// Why no worker will take a job as things stand.
pub(super) enum Obstacle {
    Temporary(String),
    Permanent(String),
}

/// One job's wait, however its obstacle changes.
pub(super) struct Wait<'a> {
    judges: &'a Judges,
    stop: &'a Stop,
    /// Whether the obstacle is a permanent one, and since when.
    blocked: Option<(bool, Instant)>,
}

impl Judges {
    pub(crate) fn new(sender: Arc<Sender>, waits: bool) -> Self {
        Self { sender, waits, small_files: Mutex::default() }
    }

    pub(super) fn wait<'a>(&'a self, stop: &'a Stop) -> Wait<'a> {
        Wait { judges: self, stop, blocked: None }
    }

    pub(super) fn wait_for_worker(&self, needs: &Needs, stop: &Stop) -> Result<(), Failure> {
        let mut wait = self.wait(stop);
        while let Some(obstacle) = self.obstacle(needs, None, true) {
            wait.pause_or_fail(obstacle)?;
        }
        Ok(())
    }

    /// The bytes of a `file` that travels in each job. They are kept, since to `read` them may take
    /// the whole of a large test.
    pub(super) fn small_file(
        &self,
        file: &FileId,
        read: impl FnOnce(&FileId) -> Result<Vec<u8>, Failure>,
    ) -> Result<Vec<u8>, Failure> {
        let mut kept = self.small_files.lock();
        if kept.len() == REMEMBERED_FILES {
            kept.clear();
        }
        if !kept.contains_key(file) {
            kept.insert(file.clone(), read(file)?);
        }
        Ok(kept[file].clone())
    }

    /// The workers that are here, or why none of them runs solutions.
    pub(super) fn present(&self) -> Result<Vec<Arc<WorkerInfo>>, String> {
        let roster = self.sender.roster();
        roster.outage.clone().map_or(Ok(()), Err)?;
        let (willing, others): (Vec<_>, _) =
            roster.present().cloned().partition(|worker| worker.runs_solutions());
        drop(roster);
        let advice = match (&willing[..], others.first()) {
            ([_, ..], _) => return Ok(willing),
            (_, None) => "start `solverd worker` with `cluster.solutions = true`".to_owned(),
            (_, Some(other)) => {
                format!("the config of {} lacks `cluster.solutions = true`", other.shown_name())
            }
        };
        Err(self.sender.nobody("that runs solutions", Some(advice)))
    }

    /// The workers that met `needs` when they were last looked at. It does not block.
    pub(super) fn able(&self, needs: &Needs) -> Vec<Arc<WorkerInfo>> {
        self.sender
            .last_roster()
            .present()
            .filter(|worker| needs.are_met_by(worker))
            .cloned()
            .collect()
    }

    /// Whether some worker has had this language.
    pub(super) fn offers(&self, need: &Need) -> bool {
        self.sender.roster().ever_seen().any(|worker| worker.has(need))
    }

    /// A driver that does not wait writes no report either, so it says this in its log.
    pub(super) fn mention_speeds(&self) {
        let records = self.sender.last_roster().records(false);
        speed_difference(&records)
            .filter(|_| !self.waits)
            .into_iter()
            .for_each(|words| self.sender.warnings.warn(words));
    }

    /// `lack` is why workers were ruled out. `may_return` tells whether one that has left might do.
    pub(super) fn obstacle(
        &self,
        needs: &Needs,
        lack: Option<&str>,
        may_return: bool,
    ) -> Option<Obstacle> {
        let workers = match self.present() {
            Ok(workers) if workers.iter().any(|worker| needs.are_met_by(worker)) => return None,
            Ok(workers) => workers,
            Err(why) => return Some(Obstacle::Temporary(why)),
        };
        let languages = needs.needed_languages();
        let missing = languages.iter().find(|need| !workers.iter().any(|worker| worker.has(need)));
        let why = match (missing, lack) {
            (Some(need), _) => format!("no worker has {}", need.in_words()),
            (None, Some(lack)) => format!("no worker can run it; {lack}"),
            (None, None) => {
                let names: Vec<_> = languages.iter().map(Need::in_words).collect();
                format!("no worker has {}", names.join(" together with "))
            }
        };
        let roster = self.sender.last_roster();
        Some(match roster.ever_seen().find(|worker| may_return && needs.are_met_by(worker)) {
            // It may only be restarting, and that must not cost a solution its verdict.
            Some(gone) => Obstacle::Temporary(format!("{} has left, and {why}", gone.shown_name())),
            None => Obstacle::Permanent(why),
        })
    }
}

impl Wait<'_> {
    /// Pauses before the next try, unless it is time to give up.
    pub(super) fn pause_or_fail(&mut self, obstacle: Obstacle) -> Result<(), Failure> {
        let is_permanent = matches!(obstacle, Obstacle::Permanent(_));
        self.blocked.take_if(|(was_permanent, _)| *was_permanent != is_permanent);
        let time = self.blocked.get_or_insert((is_permanent, Instant::now())).1.elapsed();
        match obstacle {
            Obstacle::Permanent(why) if time >= LAST_CHANCE => {
                return Err(Failure::NotInstalled(why));
            }
            Obstacle::Temporary(why) if time >= SHORT_WAIT && self.judges.waits => {
                self.judges.sender.warnings.warn(format!("waiting: {why}"));
            }
            Obstacle::Temporary(why) if time >= SHORT_WAIT => {
                return Err(io::Error::other(why).into());
            }
            _ => {}
        }
        if self.stop.wait_timeout(TICK) { Err(Failure::Stopped) } else { Ok(()) }
    }
}
