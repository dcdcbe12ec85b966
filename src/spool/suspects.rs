//! Finds the file that brings the process down, without blaming one that was merely there.
//!
//! `state/suspects-v1` is a row of 16-byte slots: the id of an input's version, and a count of deaths
//! or [`IN_HAND`]. Each input that is being solved has a slot. After a death those inputs become
//! suspects, and a suspect is solved while no other input is. The file is written in place and at
//! best effort, so that a full disk neither stops it nor stops the work.
//!
//! A set is never a suspect. It may be in hand for hours, so any kill from outside would count.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, MutexGuard, RwLock};

use super::{Spool, Trouble, Version};
use crate::config::Folder;
use crate::sync::lock;

/// A file that was the only one in hand at this many deaths is not tried again.
pub(crate) const FATAL_DEATHS: u64 = 5;

const IN_HAND: u64 = u64::MAX;
const SLOT: usize = 16;

pub(crate) struct Suspects {
    file: File,
    /// The number of slots for files in hand.
    slots: usize,
    free_slots: Mutex<Vec<usize>>,
    /// By id: the deaths at which the file was alone.
    deaths: Mutex<HashMap<u64, u64>>,
    /// Held exclusively while a suspect input is solved, and shared while any other input is.
    inputs: RwLock<()>,
}

/// A slot that says that a file is in hand, until it is dropped.
struct InHand<'s> {
    suspects: &'s Suspects,
    slot: usize,
}

impl Suspects {
    /// No more than `slots` files may be solved at once.
    pub(crate) fn load(spool: &Spool, slots: usize) -> Result<Self, Trouble> {
        let path = spool.folders[Folder::State].join("suspects-v1");
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = file.map_err(spool.cannot_write(Folder::State))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(spool.cannot("read", Folder::State))?;

        let numbers: Vec<_> =
            bytes.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)).collect();
        let stored = numbers.as_chunks().0.iter().map(|&[id, count]| (id, count));
        let (in_hand, earlier): (Vec<_>, Vec<_>) =
            stored.filter(|&(id, _)| id != 0).partition(|&(_, count)| count == IN_HAND);
        let mut deaths: HashMap<_, _> = earlier.into_iter().collect();
        for &(id, _) in &in_hand {
            *deaths.entry(id).or_default() += u64::from(in_hand.len() == 1);
        }

        let suspects = Self {
            file,
            slots,
            free_slots: Mutex::new((0..slots).collect()),
            deaths: Mutex::new(deaths),
            inputs: RwLock::default(),
        };
        suspects.clear_those_in_hand();
        suspects.store(&suspects.deaths());
        Ok(suspects)
    }

    /// Runs `work` on this version of an input, unless it was alone at [`FATAL_DEATHS`] deaths. One
    /// for which it succeeds is cleared of suspicion.
    pub(crate) fn run_tracked<T, E>(
        &self,
        version: Version,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        let id = version.id();
        let deaths = self.deaths().get(&id).copied();
        if deaths >= Some(FATAL_DEATHS) {
            return None;
        }
        let _alone = deaths.is_some().then(|| self.inputs.write());
        let _among_others = deaths.is_none().then(|| self.inputs.read());
        let in_hand = self.take_in_hand(id);
        let result = work();
        drop(in_hand);
        if deaths.is_some() && result.is_ok() {
            let mut deaths = self.deaths();
            deaths.remove(&id);
            self.store(&deaths);
        }
        Some(result)
    }

    fn take_in_hand(&self, id: u64) -> Option<InHand<'_>> {
        let in_hand = InHand { suspects: self, slot: lock(&self.free_slots).pop()? };
        in_hand.write(slot(id, IN_HAND));
        Some(in_hand)
    }

    /// Forgets every suspect. For when the inbox is empty.
    pub(crate) fn forget_all(&self) {
        let mut deaths = self.deaths();
        if !std::mem::take(&mut *deaths).is_empty() {
            self.store(&deaths);
        }
    }

    /// Empties the slots of the files in hand, so that an exit on purpose makes no suspects.
    pub(crate) fn clear_those_in_hand(&self) {
        let _ = self.file.write_all_at(&vec![0; self.slots * SLOT], 0);
    }

    fn store(&self, deaths: &HashMap<u64, u64>) {
        let slots: Vec<_> = deaths.iter().flat_map(|(&id, &count)| slot(id, count)).collect();
        let start = (self.slots * SLOT) as u64;
        let _ = self.file.write_all_at(&slots, start);
        let _ = self.file.set_len(start + slots.len() as u64);
    }

    fn deaths(&self) -> MutexGuard<'_, HashMap<u64, u64>> {
        lock(&self.deaths)
    }
}

impl InHand<'_> {
    fn write(&self, bytes: [u8; SLOT]) {
        let _ = self.suspects.file.write_all_at(&bytes, (self.slot * SLOT) as u64);
    }
}

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        self.write([0; SLOT]);
        lock(&self.suspects.free_slots).push(self.slot);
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
