//! Publishes results and retires their inputs, a group at a time. The steps come in an order in
//! which a kill at any point loses nothing:
//!
//! 1. The answer or the reason is on disk, under a temporary name.
//! 2. The input is claimed, and found unchanged.
//! 3. The log has its entry.
//! 4. The answer or the reason has its name, and that is on disk.
//! 5. What is derived from the results, such as the standings, follows them.
//! 6. The input retires to the archive or the quarantine.

use std::io::{self, Write};

use super::claim::Claim;
use super::folder::StagedFolder;
use super::input::{Input, Snapshot};
use super::log::LogEntry;
use super::quarantine::publish_reason;
use super::stage::Staged;
use super::{CommitError, JobKind, Name, Spool, if_present};
use crate::config::Folder;
use crate::fault::MachineError;

/// What is to be published for a job.
pub(crate) enum ResultContent<'a> {
    /// One for each of [`JobKind::result_extensions`].
    Files(&'a [&'a [u8]]),
    Folder(StagedFolder),
    /// Why the job goes to the quarantine, and any text for its author, which goes to the outbox.
    Reason(&'a str, Option<&'a str>),
}

/// A file's result, written but not yet visible.
pub(crate) struct StagedResult {
    seen: Snapshot,
    /// What the result is called: the input's own name, or a substitute in the quarantine.
    name: Name,
    kind: JobKind,
    /// The outbox or the quarantine.
    folder: Folder,
    staged: Vec<Staged>,
    reply: Option<Staged>,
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
    /// Writes the result of `input`, or else the reason that it has none.
    pub(crate) fn prepare(
        &self,
        input: Input,
        kind: JobKind,
        content: ResultContent,
        log: String,
    ) -> Result<StagedResult, MachineError> {
        let Input { seen, .. } = input;
        let (folder, name) = if let ResultContent::Reason(..) = content {
            (Folder::Quarantine, self.name_in(Folder::Quarantine, &seen.name, "err"))
        } else {
            // Otherwise each attempt would publish the answer again, and then fail to archive.
            self.check_archive(&seen).map_err(self.cannot_write(Folder::Archive))?;
            (Folder::Outbox, Ok(seen.name.clone()))
        };
        let name = name.map_err(self.cannot_write(folder))?;
        let stage = |bytes: &&[u8]| self.stage(folder, name.folder(), |file| file.write_all(bytes));
        let reply = match content {
            ResultContent::Reason(_, Some(reply)) => {
                self.stage_reply(&seen.name, reply).map_err(self.cannot_write(Folder::Outbox))?
            }
            _ => None,
        };
        let staged = match content {
            ResultContent::Files(files) => files.iter().map(stage).collect(),
            ResultContent::Folder(StagedFolder(staged)) => Ok(vec![staged]),
            ResultContent::Reason(reason, _) => {
                stage(&reason.as_bytes()).map(|staged| vec![staged])
            }
        };
        let staged = staged.map_err(self.cannot_write(folder))?;
        super::step("staged");
        Ok(StagedResult { seen, name, kind, folder, staged, reply, log })
    }

    /// There is none where the outbox cannot hold the name.
    fn stage_reply(&self, name: &Name, text: &str) -> io::Result<Option<Staged>> {
        let fits = self.name_in(Folder::Outbox, name, JobKind::Solution.main_extension())? == *name;
        fits.then(|| {
            self.stage(Folder::Outbox, name.folder(), |file| file.write_all(text.as_bytes()))
        })
        .transpose()
    }

    fn check_archive(&self, seen: &Snapshot) -> io::Result<()> {
        let spool = self.keeping_folders_open();
        spool.make(Folder::Archive, spool.name_in_archive(seen)?.folder())?.check_writable()
    }

    fn name_in_archive(&self, seen: &Snapshot) -> io::Result<Name> {
        self.name_in(Folder::Archive, &seen.name, seen.spelling.extension())
    }

    /// Commits `group`, and tells what became of each. No two may have the same name. `derive` is
    /// called once the results are visible.
    pub(crate) fn commit(
        &self,
        mut group: Vec<StagedResult>,
        sync: bool,
        derive: impl FnOnce() -> Result<(), MachineError>,
    ) -> Vec<Result<(), CommitError>> {
        // Opening the folders for each step would take over a quarter of a small file's commit.
        let spool = self.keeping_folders_open();
        for staged in group.iter_mut().flat_map(|prepared| &mut prepared.staged) {
            staged.spool = spool.clone();
        }
        spool.take_steps(group, sync, derive)
    }

    fn take_steps(
        &self,
        group: Vec<StagedResult>,
        sync: bool,
        derive: impl FnOnce() -> Result<(), MachineError>,
    ) -> Vec<Result<(), CommitError>> {
        let results: Vec<_> = group
            .iter()
            .flat_map(|prepared| prepared.staged.iter().chain(&prepared.reply))
            .collect();
        if sync && let Err(error) = self.sync_data(&results) {
            return vec![Err(error.into()); group.len()];
        }
        super::step("data-synced");
        if let Err(error) = self.wait_for_requeue() {
            return vec![Err(error.into()); group.len()];
        }

        let published: Vec<_> = group.into_iter().map(|prepared| self.publish(prepared)).collect();
        let changed_folders =
            published.iter().flatten().flat_map(|Published { name, is_answered, .. }| {
                let quarantine = (!is_answered).then_some((Folder::Quarantine, name.folder()));
                quarantine.into_iter().chain([(Folder::Outbox, name.folder())])
            });
        let synced = self.sync_names(changed_folders.filter(|_| sync));
        super::step("name-synced");
        let synced = synced.and_then(|()| derive());

        let finish = |published: Result<Published, CommitError>| {
            let published = published?;
            synced.clone()?;
            self.finish(published, sync)
        };
        published.into_iter().map(finish).collect()
    }

    fn publish(&self, prepared: StagedResult) -> Result<Published<'_>, CommitError> {
        let StagedResult { seen, name, kind, folder, staged, reply, log } = prepared;
        let _alone = self.lock_name(seen.name.key());
        let (own_name, is_answered) = (seen.name.clone(), folder == Folder::Outbox);
        // Another letter case of this name may have been published since it was prepared.
        let extension = if is_answered { kind.main_extension() } else { "err" };
        let name_now = self.name_in(folder, &own_name, extension);
        if name_now.map_err(self.cannot_write(folder))? != name {
            return Err(CommitError::NameTaken);
        }

        let claim =
            Claim::take(self, seen).map_err(self.cannot("move a file out of", Folder::Inbox))?;
        let claim = claim.ok_or(CommitError::Changed)?;
        super::step("claimed");
        let log = LogEntry::append(self, &own_name, &log);
        let log = log.map_err(self.cannot_write(Folder::Logs))?;
        super::step("logged");

        if is_answered {
            self.supersede(&name).map_err(self.cannot_write(Folder::Quarantine))?;
            self.name_results(staged, &name, kind).map_err(self.cannot_write(Folder::Outbox))?;
        } else {
            self.withdraw_results(&claim.seen, kind, reply)
                .map_err(self.cannot_write(Folder::Outbox))?;
            super::step("answer-withdrawn");
            let named = staged.into_iter().try_for_each(|reason| publish_reason(reason, &name));
            named.map_err(self.cannot_write(Folder::Quarantine))?;
        }
        super::step("published");
        Ok(Published { claim, log, name, is_answered })
    }

    pub(super) fn name_results(
        &self,
        staged: Vec<Staged>,
        name: &Name,
        kind: JobKind,
    ) -> io::Result<()> {
        for (staged, extension) in staged.into_iter().zip(kind.result_extensions()) {
            staged.name(|outbox, file| match kind {
                JobKind::Set => self.replace_folder(outbox, file, &name.file(extension)),
                JobKind::Input | JobKind::Solution => outbox.replace(file, &name.file(extension)),
            })?;
            super::step("result-named");
        }
        Ok(())
    }

    /// A `reply` takes the place of the first result.
    fn withdraw_results(
        &self,
        Snapshot { name, spelling, .. }: &Snapshot,
        kind: JobKind,
        mut reply: Option<Staged>,
    ) -> io::Result<()> {
        // Where the name does not fit, what it leads to is the answer to another input.
        if self.name_in(Folder::Outbox, name, kind.main_extension())? != *name
            || (kind != JobKind::Solution && self.yields_to_dot_in(name, *spelling))
        {
            return Ok(());
        }
        let Some(outbox) = if_present(self.open(Folder::Outbox, name.folder()))? else {
            return Ok(());
        };
        for result in kind.result_extensions().iter().map(|extension| name.file(extension)) {
            if let Some(reply) = reply.take() {
                reply.name(|outbox, file| outbox.replace(file, &result))?;
            } else if kind == JobKind::Set {
                self.withdraw_folder(&outbox, &result)?;
            // A read-only outbox refuses to remove even what it does not have.
            } else if outbox.stat(&result)?.is_some() {
                outbox.remove(&result)?;
            }
        }
        Ok(())
    }

    fn finish(&self, published: Published, sync: bool) -> Result<(), CommitError> {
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
