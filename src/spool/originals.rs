//! Saves the late bytes of a writer that the daemon cannot see.
//!
//! A rename takes a file's writer along, but a copy to another mount does not. So where a writer
//! cannot be ruled out, the original is not deleted. It stays for a day in a hidden folder of the
//! inbox, and is copied again whenever it changes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::Timestamp;
use log::warn;
use rustix::fs::{AtFlags, OFlags};

use super::dir::Dir;
use super::input::{Location, Snapshot};
use super::name::{Name, Spelling, clip, is_hidden};
use super::{Spool, hash_of, if_present};
use crate::config::Folder;
use crate::stamp::Stamp;
use crate::text::printable_path;

const ORIGINALS: &str = ".solverd-copied";

/// How long an original is kept after its last copy.
const KEEP: Duration = Duration::from_hours(24);

/// What is known of a kept original. It is stored as the file's name, so one rename updates it.
struct Label {
    folder: Folder,
    /// The time of the first copy, which makes the label unique.
    since: Timestamp,
    /// [`Label::mark`] at the time of the last copy.
    mark: String,
    /// The start of the last copy's hash.
    hash: String,
    file: OsString,
}

impl Label {
    const PREFIX: &str = "v1";

    /// Changes when the file is written, but not when it is renamed.
    fn mark(stamp: Stamp) -> String {
        brief(blake3::hash(format!("{} {}", stamp.size(), stamp.modified()).as_bytes()))
    }

    fn parse(name: &OsStr) -> Option<Self> {
        let mut fields = name.as_bytes().splitn(6, |&byte| byte == b'-');
        let mut text = || std::str::from_utf8(fields.next()?).ok();
        let (_, key) = (text().filter(|&prefix| prefix == Self::PREFIX)?, text()?);
        let folder =
            [Folder::Archive, Folder::Quarantine].into_iter().find(|folder| folder.key() == key)?;
        let since = Timestamp::from_microsecond(text()?.parse().ok()?).ok()?;
        let (mark, hash) = (text()?.to_owned(), text()?.to_owned());
        Some(Self { folder, since, mark, hash, file: OsStr::from_bytes(fields.next()?).into() })
    }

    fn name(&self, dir: &Dir) -> OsString {
        let Self { folder, since, mark, hash, file } = self;
        let (key, since) = (folder.key(), since.as_microsecond());
        let mut name = OsString::from(format!("{}-{key}-{since}-{mark}-{hash}-", Self::PREFIX));
        name.push(file);
        clip(&name, dir.longest_name()).into()
    }
}

fn brief(hash: blake3::Hash) -> String {
    hash.to_hex()[..12].to_owned()
}

impl Spool {
    /// Takes an input out of the queue, without deleting it, once it has a copy in `folder`.
    pub(super) fn keep_original(
        &self,
        from: &Location,
        seen: &Snapshot,
        folder: Folder,
    ) -> io::Result<()> {
        let label = Label {
            folder,
            since: Timestamp::now(),
            mark: Label::mark(seen.stamp),
            hash: seen.hash.map(brief).unwrap_or_default(),
            file: seen.name.input(seen.spelling),
        };
        let _folder_stays = self.originals.read();
        let dir = self.open(Folder::Inbox, seen.name.folder())?.make_child(ORIGINALS.as_ref())?;
        from.dir.move_to(&from.file, &dir, &label.name(&dir))?;
        self.has_originals.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Whether [`Spool::follow_originals`] may have anything to do.
    pub(crate) fn may_have_originals(&self) -> bool {
        self.has_originals.load(Ordering::Relaxed)
    }

    /// Copies the originals that have changed, and deletes those that have not for a day.
    pub(crate) fn follow_originals(&self) {
        self.has_originals.store(false, Ordering::Relaxed);
        let enter = |path: &Path| !is_hidden(path) || path.ends_with(ORIGINALS);
        let unreadable = self.walk(Folder::Inbox, "".as_ref(), enter, |dir, path, file| {
            let below = path.parent().filter(|_| path.ends_with(ORIGINALS));
            if let Some((below, label)) = below.and_then(|below| Some((below, Label::parse(file)?)))
            {
                self.has_originals.store(true, Ordering::Relaxed);
                // After an error the original stays as it is, and the next pass tries again.
                if let Err(error) = self.follow(dir, below, file, label) {
                    log::debug!("cannot follow {}: {error}", printable_path(&path.join(file)));
                }
            }
        });
        if unreadable.iter().any(|(_, error)| error.kind() != io::ErrorKind::PermissionDenied) {
            self.has_originals.store(true, Ordering::Relaxed);
        }
    }

    fn follow(&self, dir: &Dir, below: &Path, file: &OsStr, label: Label) -> io::Result<()> {
        let Some(stamp) = dir.stat(file)?.as_ref().map(Stamp::from) else { return Ok(()) };
        let mark = Label::mark(stamp);
        if mark != label.mark {
            let hash =
                self.copy_again(Location { dir: dir.clone(), file: file.into() }, below, &label)?;
            return dir.move_to(file, dir, &Label { mark, hash, ..label }.name(dir));
        }
        let is_old = Timestamp::now().duration_since(label.since).unsigned_abs() > KEEP;
        if is_old && stamp.age() > KEEP {
            dir.remove(file)?;
            let _nobody_adds = self.originals.write();
            let inbox = self.open(Folder::Inbox, below)?;
            let _ = rustix::fs::unlinkat(&inbox, ORIGINALS, AtFlags::REMOVEDIR);
        }
        Ok(())
    }

    /// Replaces the last copy. If a later drop has its name, this one gets the suffix of a file that
    /// was set aside. Returns the start of the new copy's hash.
    fn copy_again(&self, original: Location, below: &Path, label: &Label) -> io::Result<String> {
        // A very long name has lost its extension in the label.
        let as_is = || (Name::from_parts(below, &label.file), Spelling::AS_IS);
        let (name, spelling) = Name::of(&below.join(&label.file)).unwrap_or_else(as_is);
        let extension = spelling.extension();
        let name = self.name_in(label.folder, &name, extension)?;
        let copy = self.copy(&original, label.folder, name.folder(), true)?;

        let _alone = self.lock_name(name.key());
        let dir = copy.dir()?;
        let hash =
            |file: &OsStr| dir.file(file, OFlags::RDONLY).and_then(|opened| hash_of(&opened));
        let (new_hash, mut target) = (brief(hash(&copy.file)?), name.file(extension));
        if if_present(hash(&target))?.is_none_or(|hash| brief(hash) != label.hash) {
            target = dir.aside_name(&target, label.since);
        }
        if new_hash != label.hash {
            copy.name(|dir, copy| dir.replace(copy, &target))?;
            dir.sync()?;
            warn!(
                "{} was written to after it had left the inbox; the {} has the new bytes, and they \
                 are not solved",
                printable_path(&name.folder().join(target)),
                label.folder.key()
            );
        }
        Ok(new_hash)
    }
}
