//! Takes an input out of its writers' reach, just before its result is published.
//!
//! A claim is a rename to a hidden name in the same folder. From then on a new drop is another
//! file, so the one that retires is the one that was answered. A claimed file is still in the
//! queue: a scan finds it, so recovery has nothing to do.

use std::io;

use rustix::fs::{AtFlags, OFlags};

use super::dir::Dir;
use super::input::{CLAIMED, Location, Snapshot, is_long};
use super::{Spool, hash_of, if_present};
use crate::config::Folder;
use crate::stamp::Stamp;
use crate::sys::files::{self, Writers};

/// An input that this process alone may finish. Dropping it puts the file back.
pub(super) struct Claim<'s> {
    spool: &'s Spool,
    pub(super) seen: Snapshot,
    is_retired: bool,
}

impl<'s> Claim<'s> {
    /// Claims the input that was `seen`, unless it has changed, is gone, or is open for writing.
    pub(super) fn take(spool: &'s Spool, mut seen: Snapshot) -> io::Result<Option<Self>> {
        let Some(from) = if_present(Location::of(spool, &seen.name, seen.spelling))? else {
            return Ok(None);
        };
        match from.dir.stat(&from.file)?.as_ref().map(Stamp::from) {
            Some(now) if now == seen.stamp => {}
            // The claim of another hard link to the same file changes its stamp too.
            Some(now) if seen.stamp.has_same_content(now) && seen.hash.is_some() => {
                seen.needs_hash_check = true
            }
            _ => return Ok(None),
        }
        if !seen.spelling.is_claimed() {
            if is_long(&seen.name) {
                from.dir.make_child(CLAIMED.as_ref())?;
            }
            let to = Location::of(spool, &seen.name, seen.spelling.claimed());
            if if_present(to.and_then(|to| from.dir.move_to(&from.file, &to.dir, &to.file)))?
                .is_none()
            {
                return Ok(None);
            }
        }
        let claim = Self { spool, seen, is_retired: false };
        Ok(claim.is_unchanged()?.then_some(claim))
    }

    pub(super) fn location(&self) -> io::Result<Location> {
        Location::of(self.spool, &self.seen.name, self.seen.spelling.claimed())
    }

    /// Whether the claimed file is what was read, and nobody is known to be writing it.
    pub(super) fn is_unchanged(&self) -> io::Result<bool> {
        let opened =
            self.location().and_then(|location| location.dir.file(&location.file, OFlags::RDONLY));
        let Some(file) = if_present(opened)? else { return Ok(false) };
        if files::writers(&file) == Writers::Present {
            return Ok(false);
        }
        let (then, now) = (self.seen.stamp, Stamp::from(&rustix::fs::fstat(&file)?));
        Ok(then.has_same_content(now)
            && match self.seen.hash.filter(|_| self.seen.needs_hash_check) {
                Some(hash) => hash_of(&file)? == hash,
                None => then.is_same_file(now) || !files::is_local(&file),
            })
    }

    /// Notes that the file has left the inbox.
    pub(super) fn retired(mut self) {
        self.is_retired = true;
    }

    /// Leaves the file claimed if a newer drop has come: that keeps the two in their order.
    fn put_back(&self, inbox: &Dir) -> io::Result<()> {
        let Snapshot { name, spelling, .. } = &self.seen;
        for other in spelling.alike() {
            if inbox.stat(&name.input(other))?.is_some() {
                return Ok(());
            }
        }
        let location = self.location()?;
        location.dir.move_to(&location.file, inbox, &name.input(*spelling))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let name = &self.seen.name;
        if self.is_retired && !is_long(name) {
            return;
        }
        // A file that cannot be put back is in the queue all the same.
        let Ok(inbox) = self.spool.open(Folder::Inbox, name.folder()) else { return };
        if !self.is_retired {
            let _ = self.put_back(&inbox);
        }
        let _ = rustix::fs::unlinkat(&inbox, CLAIMED, AtFlags::REMOVEDIR);
    }
}
