//! Finds the file that brings the process down, without blaming one that was merely there.
//!
//! `state/suspects-v1` is a row of 16-byte slots: the id of an input's version, and a count of deaths or
//! [`IN_HAND`]. Each worker has a slot for the input that it is solving. After a death those inputs
//! become suspects, and a suspect is solved while no other file is. The file is written in place
//! and at best effort, so that a full disk neither stops it nor stops the work.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use super::{Spool, Trouble, Version};
use crate::config::Folder;

/// An input that was the only one in hand at this many deaths is not tried again.
pub(crate) const FATAL_DEATHS: u64 = 5;

const IN_HAND: u64 = u64::MAX;
const SLOT: usize = 16;

pub(crate) struct Suspects {
    file: File,
    workers: usize,
    /// By id: the deaths at which the input was alone.
    deaths: Mutex<HashMap<u64, u64>>,
    /// Held exclusively while a suspect is solved, and shared while any other input is.
    turn: RwLock<()>,
}

impl Suspects {
    pub(crate) fn load(spool: &Spool, workers: usize) -> Result<Self, Trouble> {
        let path = spool.folders[Folder::State].join("suspects-v1");
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = file.map_err(spool.cannot_write(Folder::State))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(spool.cannot("read", Folder::State))?;

        let numbers: Vec<_> =
            bytes.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)).collect();
        let slots = numbers.as_chunks().0.iter().map(|&[id, count]| (id, count));
        let (in_hand, earlier): (Vec<_>, Vec<_>) =
            slots.filter(|&(id, _)| id != 0).partition(|&(_, count)| count == IN_HAND);
        let mut deaths: HashMap<_, _> = earlier.into_iter().collect();
        for &(id, _) in &in_hand {
            *deaths.entry(id).or_default() += u64::from(in_hand.len() == 1);
        }

        let suspects = Self { file, workers, deaths: Mutex::new(deaths), turn: RwLock::default() };
        suspects.clear_those_in_hand();
        suspects.store(&suspects.deaths());
        Ok(suspects)
    }

    /// Runs `work` on this version of an input, or returns `None` if that has been fatal too often.
    /// An input for which `work` succeeds is cleared of suspicion.
    pub(crate) fn run_tracked<T, E>(
        &self,
        worker: usize,
        input: Version,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        let id = input.id();
        let deaths = self.deaths().get(&id).copied();
        if deaths >= Some(FATAL_DEATHS) {
            return None;
        }
        let _alone = deaths.is_some().then(|| self.turn.write());
        let _among_others = deaths.is_none().then(|| self.turn.read());
        let write = |slot: [u8; SLOT]| drop(self.file.write_all_at(&slot, (worker * SLOT) as u64));
        write(slot(id, IN_HAND));
        let result = work();
        write([0; SLOT]);
        if deaths.is_some() && result.is_ok() {
            let mut deaths = self.deaths();
            deaths.remove(&id);
            self.store(&deaths);
        }
        Some(result)
    }

    /// Forgets every suspect. For when the inbox is empty.
    pub(crate) fn forget_all(&self) {
        let mut deaths = self.deaths();
        if !std::mem::take(&mut *deaths).is_empty() {
            self.store(&deaths);
        }
    }

    /// Empties the workers' slots, so that an exit on purpose makes no suspects.
    pub(crate) fn clear_those_in_hand(&self) {
        let _ = self.file.write_all_at(&vec![0; self.workers * SLOT], 0);
    }

    fn store(&self, deaths: &HashMap<u64, u64>) {
        let slots: Vec<_> = deaths.iter().flat_map(|(&id, &count)| slot(id, count)).collect();
        let start = (self.workers * SLOT) as u64;
        let _ = self.file.write_all_at(&slots, start);
        let _ = self.file.set_len(start + slots.len() as u64);
    }

    fn deaths(&self) -> MutexGuard<'_, HashMap<u64, u64>> {
        self.deaths.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn slot(id: u64, count: u64) -> [u8; SLOT] {
    (u128::from(count) << 64 | u128::from(id)).to_le_bytes()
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
        std::fs::write(root.path().join("state/suspects-v1"), released).unwrap();
        let suspects = Suspects::load(&spool, 4).unwrap();
        assert_eq!(*suspects.deaths(), HashMap::from([(0x46f0_13eb_1b3a_398f, 1)]));
    }
}
