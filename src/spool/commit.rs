//! Publishes results and retires their inputs, a group at a time. The steps come in an order in
//! which a kill at any point loses nothing:
//!
//! 1. The answer or the reason is on disk, under a temporary name.
//! 2. The input is claimed, and found unchanged.
//! 3. The log has its entry.
//! 4. The answer or the reason has its name, and that is on disk.
//! 5. The input retires to the archive or the quarantine.

use std::io::{self, Write};

use super::claim::Claim;
use super::input::{Input, Seen};
use super::log::LogEntry;
use super::quarantine::publish_reason;
use super::stage::Staged;
use super::{Halt, Name, Spool, Trouble, if_present};
use crate::config::Folder;

/// A file's result, written but not yet visible.
pub(crate) struct Prepared {
    seen: Seen,
    /// What the result is called: the input's own name, or a substitute in the quarantine.
    name: Name,
    /// In the outbox or in the quarantine.
    result: Staged,
    log: String,
}

/// An input whose result is visible.
struct Published<'s> {
    claim: Claim<'s>,
    log: LogEntry<'s>,
    name: Name,
    is_answered: bool,
}

impl Spool {
    /// Writes the answer to `input`, or else the reason that it has none.
    pub(crate) fn prepare(
        &self,
        input: Input,
        result: Result<&[u8], &str>,
        log: String,
    ) -> Result<Prepared, Trouble> {
        let Input { seen, .. } = input;
        let (folder, name, bytes) = match result {
            Ok(answer) => {
                // Otherwise each attempt would publish the answer again, and then fail to archive.
                self.check_archive(&seen).map_err(self.cannot_write(Folder::Archive))?;
                (Folder::Outbox, Ok(seen.name.clone()), answer)
            }
            Err(reason) => {
                let name = self.name_in(Folder::Quarantine, &seen.name, "err");
                (Folder::Quarantine, name, reason.as_bytes())
            }
        };
        let name = name.map_err(self.cannot_write(folder))?;
        let result = self.stage(folder, name.folder(), |file| file.write_all(bytes));
        let result = result.map_err(self.cannot_write(folder))?;
        super::step("staged");
        Ok(Prepared { seen, name, result, log })
    }

    fn check_archive(&self, seen: &Seen) -> io::Result<()> {
        self.make(Folder::Archive, self.name_in_archive(seen)?.folder())?.check_writable()
    }

    fn name_in_archive(&self, seen: &Seen) -> io::Result<Name> {
        self.name_in(Folder::Archive, &seen.name, seen.spelling.extension())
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

        let finish = |published: Result<Published, Halt>| {
            let published = published?;
            synced.clone()?;
            self.finish(published, sync)
        };
        published.into_iter().map(finish).collect()
    }

    fn publish(&self, prepared: Prepared) -> Result<Published<'_>, Halt> {
        let Prepared { seen, name, result, log } = prepared;
        let _alone = self.lock_name(seen.name.key());
        let (folder, own_name) = (result.folder, seen.name.clone());
        let is_answered = folder == Folder::Outbox;
        // Another letter case of this name may have been published since it was prepared.
        let name_now = self.name_in(folder, &own_name, if is_answered { "out" } else { "err" });
        if name_now.map_err(self.cannot_write(folder))? != name {
            return Err(Halt::NameTaken);
        }

        let claim =
            Claim::take(self, seen).map_err(self.cannot("move a file out of", Folder::Inbox))?;
        let claim = claim.ok_or(Halt::Changed)?;
        super::step("claimed");
        let log = LogEntry::append(self, &own_name, &log);
        let log = log.map_err(self.cannot_write(Folder::Logs))?;
        super::step("logged");

        if is_answered {
            self.supersede(&name).map_err(self.cannot_write(Folder::Quarantine))?;
            let named = result.name(|outbox, file| outbox.replace(file, &name.file("out")));
            named.map_err(self.cannot_write(Folder::Outbox))?;
        } else {
            self.withdraw_answer(&claim.seen).map_err(self.cannot_write(Folder::Outbox))?;
            super::step("answer-withdrawn");
            publish_reason(result, &name).map_err(self.cannot_write(Folder::Quarantine))?;
        }
        super::step("published");
        Ok(Published { claim, log, name, is_answered })
    }

    fn withdraw_answer(&self, Seen { name, spelling, .. }: &Seen) -> io::Result<()> {
        let out = name.file("out");
        // Where the name does not fit, what it leads to is the answer to another input.
        if self.name_in(Folder::Outbox, name, "out")? != *name
            || self.yields_to_dot_in(name, *spelling)
        {
            return Ok(());
        }
        match if_present(self.open(Folder::Outbox, name.folder()))? {
            // A read-only outbox refuses to remove even what it does not have.
            Some(outbox) if outbox.stat(&out)?.is_some() => outbox.remove(&out).map(drop),
            _ => Ok(()),
        }
    }

    fn finish(&self, published: Published, sync: bool) -> Result<(), Halt> {
        let Published { claim, log, name, is_answered } = published;
        let _alone = self.lock_name(name.key());
        if is_answered {
            let name = self.name_in_archive(&claim.seen);
            let name = name.map_err(self.cannot_write(Folder::Archive))?;
            self.retire(claim, Folder::Archive, &name, sync)?;
        } else {
            self.retire(claim, Folder::Quarantine, &name, sync)?;
        }
        log.keep();
        super::step("retired");
        Ok(())
    }
}
