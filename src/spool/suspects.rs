//! Finds the file that brings the process down, without blaming one that was merely there.
//!
//! `state/suspects-v2` is a row of 16-byte slots, one for each file in hand and then one for each
//! suspect. After a crash the files in hand become suspects. A suspect input is solved while no
//! other input is, and a long job that was in hand at two crashes runs while no other long job does.
//! The file is written in place and at best effort, so that a full disk neither stops it nor stops
//! the work.
//!
//! A long job may be in hand for hours, and so meet many kills from outside. Its count of crashes
//! therefore begins anew whenever it has got further than before.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard, RwLock};

use super::{JobKind, Spool};
use crate::config::Folder;
use crate::fault::MachineError;
use crate::stamp::Stamp;
use crate::stop::Stop;

/// If the daemon crashes this many times while it works on only one file, that file is quarantined.
pub(crate) const FATAL_CRASHES: u8 = 5;

/// A long job runs alone once it has been in hand at this many crashes. Running alone holds the
/// other jobs up, so one crash is not enough.
const CRASHES_TO_RUN_ALONE: u8 = 2;

/// A long job starts this much later for each crash at which it was alone. So the others go first,
/// and kills that come in quick succession do not all meet the same job.
const BACKOFF: Duration = Duration::from_millis(250);

const SLOT: usize = 16;

pub(crate) struct Suspects {
    file: File,
    /// The number of slots for files in hand.
    slots: usize,
    free_slots: Mutex<Vec<usize>>,
    by_id: Mutex<HashMap<u64, Suspect>>,
    /// Held exclusively while a suspect input is solved, and shared while any other input is.
    inputs: RwLock<()>,
    /// The same for solutions and sets.
    long_jobs: RwLock<()>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Suspect {
    /// The crashes at which it was in hand, and those of them at which it was alone.
    crashes: u8,
    crashes_alone: u8,
    /// How many tests it had reached at the first of those crashes.
    progress: u32,
}

/// What a slot records about the file whose id it holds.
#[derive(Clone, Copy)]
enum SlotState {
    Suspect(Suspect),
    Input,
    LongJob { progress: u32 },
}

/// Says that a file is in hand, for as long as the work on it lasts.
pub(crate) struct InHand {
    suspects: Arc<Suspects>,
    id: u64,
    slot: Option<usize>,
    progress: Mutex<u32>,
}

impl Suspects {
    /// No more than `slots` files may be in hand at once.
    pub(crate) fn load(spool: &Spool, slots: usize) -> Result<Self, MachineError> {
        let [old, path] =
            ["suspects-v1", "suspects-v2"].map(|name| spool.folders[Folder::State].join(name));
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = file.map_err(spool.cannot_write(Folder::State))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(spool.cannot("read", Folder::State))?;
        let old_bytes = fs::read(&old).unwrap_or_default();
        let old_slots = old_bytes.as_chunks().0.iter().map(SlotState::decode_version_1);
        let stored = old_slots.chain(bytes.as_chunks().0.iter().map(SlotState::decode));

        let suspects = Self {
            file,
            slots,
            free_slots: Mutex::new((0..slots).collect()),
            by_id: Mutex::new(blame(stored.filter(|&(id, _)| id != 0))),
            inputs: RwLock::default(),
            long_jobs: RwLock::default(),
        };
        suspects.clear_those_in_hand();
        suspects.store(&suspects.by_id());
        let _ = fs::remove_file(old);
        Ok(suspects)
    }

    /// Runs `work` on this version of a file, unless it was alone at [`FATAL_CRASHES`] crashes. One
    /// for which it succeeds is cleared of suspicion.
    pub(crate) fn run_tracked<T, E>(
        self: &Arc<Self>,
        stamp: Stamp,
        kind: JobKind,
        stop: &Stop,
        work: impl FnOnce(&Arc<InHand>) -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        let id = stamp.id();
        let suspect = self.by_id().get(&id).copied();
        if suspect.is_some_and(|suspect| suspect.crashes_alone >= FATAL_CRASHES) {
            return None;
        }
        let (others, runs_alone, slot) = if kind == JobKind::Input {
            (&self.inputs, suspect.is_some(), SlotState::Input)
        } else {
            let runs_alone = suspect.is_some_and(|suspect| suspect.crashes >= CRASHES_TO_RUN_ALONE);
            (&self.long_jobs, runs_alone, SlotState::LongJob { progress: 0 })
        };
        if let Some(suspect) = suspect.filter(|_| kind != JobKind::Input) {
            stop.wait_timeout(BACKOFF * suspect.crashes_alone.into());
        }
        let _alone = runs_alone.then(|| others.write());
        let _among_others = (!runs_alone).then(|| others.read());
        if kind != JobKind::Input && suspect.is_some() {
            // A suspect input gets its chance to be cleared before this job can end the daemon.
            drop(self.inputs.read());
        }
        let (suspects, free) = (Arc::clone(self), self.free_slots.lock().pop());
        let in_hand = Arc::new(InHand { suspects, id, slot: free, progress: Mutex::default() });
        in_hand.write(slot.encode(id));
        let result = work(&in_hand);
        drop(in_hand);
        if suspect.is_some() && result.is_ok() {
            let mut by_id = self.by_id();
            by_id.remove(&id);
            self.store(&by_id);
        }
        Some(result)
    }

    /// Forgets every suspect. For when the inbox is empty.
    pub(crate) fn forget_all(&self) {
        let mut by_id = self.by_id();
        if !std::mem::take(&mut *by_id).is_empty() {
            self.store(&by_id);
        }
    }

    /// Empties the slots of the files in hand, so that an exit on purpose makes no suspects.
    pub(crate) fn clear_those_in_hand(&self) {
        let _ = self.file.write_all_at(&vec![0; self.slots * SLOT], 0);
    }

    fn store(&self, by_id: &HashMap<u64, Suspect>) {
        let slots = by_id.iter().flat_map(|(&id, &suspect)| SlotState::Suspect(suspect).encode(id));
        let (slots, start) = (slots.collect::<Vec<_>>(), (self.slots * SLOT) as u64);
        let _ = self.file.write_all_at(&slots, start);
        let _ = self.file.set_len(start + slots.len() as u64);
    }

    fn by_id(&self) -> MutexGuard<'_, HashMap<u64, Suspect>> {
        self.by_id.lock()
    }
}

/// The suspects after a crash, from the slots that it left.
fn blame(slots: impl Iterator<Item = (u64, SlotState)>) -> HashMap<u64, Suspect> {
    let (mut suspects, mut inputs, mut long_jobs) = (HashMap::new(), Vec::new(), Vec::new());
    for (id, slot) in slots {
        match slot {
            SlotState::Suspect(suspect) => drop(suspects.insert(id, suspect)),
            SlotState::Input => inputs.push(id),
            SlotState::LongJob { progress } => long_jobs.push((id, progress)),
        }
    }
    // A long job counts as alone unless another long job or a suspect input was in hand. Other inputs
    // do not count: they keep running beside it, so in a busy inbox it would never be alone.
    let had_company = long_jobs.len() > 1 || inputs.iter().any(|id| suspects.contains_key(id));
    for &(id, progress) in &long_jobs {
        let suspect = suspects.entry(id).or_default();
        // Memory runs out at about the same test each time, so a gain of 2% or less is no progress.
        if progress > suspect.progress.saturating_add(suspect.progress / 50) {
            *suspect = Suspect { progress, ..Suspect::default() };
        }
        suspect.add_crash(!had_company);
    }
    for &id in &inputs {
        suspects.entry(id).or_default().add_crash(inputs.len() == 1);
    }
    suspects
}

impl Suspect {
    fn add_crash(&mut self, was_alone: bool) {
        self.crashes = self.crashes.saturating_add(1);
        self.crashes_alone = self.crashes_alone.saturating_add(was_alone.into());
    }
}

impl SlotState {
    /// The id, the progress, a tag and the two counts of crashes, from the lowest bit up.
    fn encode(self, id: u64) -> [u8; SLOT] {
        let (tag, Suspect { crashes, crashes_alone, progress }) = match self {
            Self::Suspect(suspect) => (0, suspect),
            Self::Input => (1, Suspect::default()),
            Self::LongJob { progress } => (2, Suspect { progress, ..Suspect::default() }),
        };
        let rest = u32::from_le_bytes([tag, crashes, crashes_alone, 0]);
        (u128::from(rest) << 96 | u128::from(progress) << 64 | u128::from(id)).to_le_bytes()
    }

    fn decode(bytes: &[u8; SLOT]) -> (u64, Self) {
        let (&[.., tag, crashes, crashes_alone, _], whole) = (bytes, u128::from_le_bytes(*bytes));
        let progress = (whole >> 64) as u32;
        let slot = match tag {
            0 => Self::Suspect(Suspect { crashes, crashes_alone, progress }),
            1 => Self::Input,
            _ => Self::LongJob { progress },
        };
        (whole as u64, slot)
    }

    /// Version 1 has an input's id, and then its count of crashes alone, or all ones if it was in hand.
    fn decode_version_1(bytes: &[u8; SLOT]) -> (u64, Self) {
        let whole = u128::from_le_bytes(*bytes);
        let slot = u8::try_from(whole >> 64).map_or(Self::Input, |crashes| {
            Self::Suspect(Suspect { crashes, crashes_alone: crashes, progress: 0 })
        });
        (whole as u64, slot)
    }
}

impl InHand {
    /// Notes that a long job has got through more tests.
    pub(crate) fn advance(&self, tests: usize) {
        let mut progress = self.progress.lock();
        *progress = progress.saturating_add(tests.try_into().unwrap_or(u32::MAX));
        self.write(SlotState::LongJob { progress: *progress }.encode(self.id));
    }

    /// Notes that it only waits for another machine, until it advances again.
    pub(crate) fn pause(&self) {
        self.write([0; SLOT]);
    }

    fn write(&self, bytes: [u8; SLOT]) {
        if let Some(slot) = self.slot {
            let _ = self.suspects.file.write_all_at(&bytes, (slot * SLOT) as u64);
        }
    }
}

impl Drop for InHand {
    fn drop(&mut self) {
        self.pause();
        self.suspects.free_slots.lock().extend(self.slot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn a_released_file_names_the_input_that_was_alone_at_a_death() {
        let root = tempfile::tempdir().unwrap();
        let spool = Spool::new(Config::default().folders(Some(root.path())).unwrap());
        spool.create(Folder::State).unwrap();
        let released = include_bytes!("../../tests/released/v1/daemon/spool/state/suspects-v1");
        fs::write(root.path().join("state/suspects-v1"), released).unwrap();
        let suspect = Suspect { crashes: 1, crashes_alone: 1, progress: 0 };
        // The second time it is read from the new format.
        for _ in 0..2 {
            let suspects = Suspects::load(&spool, 4).unwrap();
            assert_eq!(*suspects.by_id(), HashMap::from([(0x46f0_13eb_1b3a_398f, suspect)]));
        }
    }

    #[test]
    fn a_long_job_is_not_blamed_for_a_suspect_input_or_beside_another() {
        let job = (1, SlotState::LongJob { progress: 0 });
        let crashes_alone = |slots: &[_]| blame(slots.iter().copied())[&1].crashes_alone;
        assert_eq!(crashes_alone(&[job, (2, SlotState::Input)]), 1);
        assert_eq!(
            crashes_alone(&[
                job,
                (2, SlotState::Input),
                (2, SlotState::Suspect(Suspect::default()))
            ]),
            0
        );
        assert_eq!(crashes_alone(&[job, (2, job.1)]), 0);
    }
}
