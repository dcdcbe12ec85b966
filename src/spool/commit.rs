//! Ends files' stay in the inbox, a group at a time, in the one order that no kill can spoil:
//!
//! 1. The answer or the reason is on disk, under a temporary name.
//! 2. The input is claimed, and found unchanged.
//! 3. The log has its entry.
//! 4. The answer or the reason has its name, and that is on disk.
//! 5. The input retires to the archive or the quarantine.

use std::io::Write;

use super::claim::Claim;
use super::input::Seen;
use super::log::LogEntry;
use super::stage::Staged;
use super::{Input, Name, Spool, Trouble, if_present};
use crate::config::Folder;
use crate::job::{Cause, Refusal};

/// A file's result, written but not yet visible.
pub(crate) struct Prepared {
    seen: Seen,
    /// What its results are called: its own name, unless that is too long.
    name: Name,
    /// In the outbox or in the quarantine.
    result: Staged,
    log: String,
}

/// Why a file stays in the inbox.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    /// It is no longer what was read, so its result is void.
    Changed,
    Trouble(Trouble),
}

impl From<Trouble> for Halt {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

/// An input whose result is visible.
struct Published<'s> {
    claim: Claim<'s>,
    log: LogEntry<'s>,
    name: Name,
    is_answered: bool,
}

impl Spool {
    /// Refuses a name that leaves no room for `.out`, `.err` and `.log`.
    pub(crate) fn check_name(&self, name: &Name) -> Result<(), Refusal> {
        match self.shortened(name) {
            None => Ok(()),
            Some(_) => Err(Refusal::new(
                Cause::NameTooLong,
                "the file's name is too long for that of its answer; drop it under a shorter one",
            )),
        }
    }

    fn shortened(&self, name: &Name) -> Option<Name> {
        let length = Some(name.stem().len() + ".out".len()).filter(|&length| length > 100)?;
        let folders = [Folder::Outbox, Folder::Logs, Folder::Quarantine, Folder::Archive];
        let dirs = folders.into_iter().filter_map(|folder| self.open(folder, "".as_ref()).ok());
        let longest = dirs.map(|dir| dir.longest_name()).min().unwrap_or(255);
        (length > longest).then(|| name.shortened(longest))
    }

    /// Writes the answer to `input`, or else the reason that it has none.
    pub(crate) fn prepare(
        &self,
        input: Input,
        result: Result<&[u8], &str>,
        log: String,
    ) -> Result<Prepared, Trouble> {
        let Input { seen, .. } = input;
        let name = self.shortened(&seen.name).unwrap_or_else(|| seen.name.clone());
        let (folder, bytes) = match result {
            Ok(answer) => (Folder::Outbox, answer),
            Err(reason) => (Folder::Quarantine, reason.as_bytes()),
        };
        if result.is_ok() {
            // Or the answer would be published again at each attempt, for as long as this lasts.
            let archive = self.make(Folder::Archive, name.folder());
            archive
                .and_then(|dir| dir.check_writable())
                .map_err(self.cannot_write(Folder::Archive))?;
        }
        let result = self.stage(folder, name.folder(), |file| file.write_all(bytes));
        let result = result.map_err(self.cannot_write(folder))?;
        super::step("staged");
        Ok(Prepared { seen, name, result, log })
    }

    /// Commits `group`, and tells what became of each. No two may have the same name.
    pub(crate) fn commit(&self, group: Vec<Prepared>, sync: bool) -> Vec<Result<(), Halt>> {
        let results: Vec<_> = group.iter().map(|prepared| &prepared.result).collect();
        if sync && let Err(trouble) = self.sync_data(&results) {
            return vec![Err(trouble.into()); group.len()];
        }
        super::step("data-synced");

        let published: Vec<_> = group.into_iter().map(|prepared| self.publish(prepared)).collect();
        let changed_folders =
            published.iter().flatten().flat_map(|Published { name, is_answered, .. }| {
                let quarantine = (!is_answered).then_some((Folder::Quarantine, name.folder()));
                quarantine.into_iter().chain([(Folder::Outbox, name.folder())])
            });
        let synced = self.sync_names(changed_folders.filter(|_| sync));
        super::step("name-synced");

        let retire = |published: Result<Published, Halt>| {
            let Published { claim, log, name, is_answered } = published?;
            synced.clone()?;
            let to = if is_answered { Folder::Archive } else { Folder::Quarantine };
            self.retire(claim, to, &name, sync)?;
            log.keep();
            super::step("retired");
            Ok(())
        };
        published.into_iter().map(retire).collect()
    }

    fn publish(&self, prepared: Prepared) -> Result<Published<'_>, Halt> {
        let Prepared { seen, name, result, log } = prepared;
        let claim =
            Claim::take(self, seen).map_err(self.cannot("move a file out of", Folder::Inbox))?;
        let claim = claim.ok_or(Halt::Changed)?;
        super::step("claimed");
        let log = LogEntry::append(self, &name, &log).map_err(self.cannot_write(Folder::Logs))?;
        super::step("logged");

        let (is_answered, out) = (result.folder == Folder::Outbox, name.file("out"));
        if is_answered {
            self.supersede(&name).map_err(self.cannot_write(Folder::Quarantine))?;
            let named = result.name(|outbox, file| outbox.replace(file, &out));
            named.map_err(self.cannot_write(Folder::Outbox))?;
        } else {
            self.withdraw_answer(&name).map_err(self.cannot_write(Folder::Outbox))?;
            super::step("answer-withdrawn");
            let named = super::quarantine::publish_reason(result, &name);
            named.map_err(self.cannot_write(Folder::Quarantine))?;
        }
        super::step("published");
        Ok(Published { claim, log, name, is_answered })
    }

    fn withdraw_answer(&self, name: &Name) -> std::io::Result<()> {
        let out = name.file("out");
        match if_present(self.open(Folder::Outbox, name.folder()))? {
            // A read-only outbox refuses to remove even what it does not have.
            Some(outbox) if outbox.stat(&out)?.is_some() => outbox.remove(&out).map(drop),
            _ => Ok(()),
        }
    }
}
