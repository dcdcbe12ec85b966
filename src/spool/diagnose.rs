//! Looks for what would hold files up or weaken a promise, and changes nothing.
//!
//! Permissions are those of the user who asks, so it is best run as the daemon's user.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags, StatVfsMountFlags, accessat, statvfs};

use super::dir::Dir;
use super::name::is_hidden;
use super::{Name, Spool};
use crate::config::Folder;
use crate::sys::files::{self, FileSystem};
use crate::text::printable_path;

/// Less free space than this is worth a warning.
const LITTLE_SPACE: u64 = 16 << 20;

/// One finding, with what to do about it.
#[derive(Debug)]
pub(crate) struct Diagnosis {
    /// Whether files would be held up, as opposed to handled less well.
    pub(crate) is_error: bool,
    pub(crate) message: String,
}

impl Spool {
    /// Checks the permissions and file systems of the six folders.
    pub(crate) fn diagnose(&self) -> Vec<Diagnosis> {
        let mut findings = Vec::new();
        for folder in Folder::ALL {
            let path = &self.folders[folder];
            // A missing folder will be made, so its nearest existing parent is checked instead.
            let existing = path.ancestors().find(|part| part.exists()).unwrap_or(path);
            let errors = obstacle(path, existing).into_iter().chain(self.obstacles_inside(folder));
            let warnings = self.weaknesses(folder, existing).into_iter();
            let found = errors.map(|text| (true, text)).chain(warnings.map(|text| (false, text)));
            findings.extend(found.map(|(is_error, text)| Diagnosis {
                is_error,
                message: format!("the {} folder {} {text}", folder.key(), printable_path(path)),
            }));
        }
        findings
    }

    /// The inputs and sub-folders of the inbox that shut this user out.
    fn obstacles_inside(&self, folder: Folder) -> Option<String> {
        if folder != Folder::Inbox {
            return None;
        }
        let mut closed = Vec::new();
        let unreadable = self.walk(
            folder,
            "".as_ref(),
            |path| !is_hidden(path),
            |dir, below, file| {
                let is_open = || dir.file(file, OFlags::RDONLY).and(dir.check_writable()).is_ok();
                if Name::of(file.as_ref()).is_some_and(|(_, spelling)| spelling.is_dot_in())
                    && !is_open()
                {
                    closed.push(below.join(file));
                }
            },
        );
        closed.extend(
            unreadable.into_iter().map(|(path, _)| path).filter(|path| path != Path::new("")),
        );
        let example = printable_path(closed.iter().min()?);
        Some(format!(
            "holds files or folders that this user cannot read or move ({}, such as {example}); \
             give them the daemon's group with `chgrp -R`, and run `chmod -R g+rwX` on them",
            closed.len()
        ))
    }

    fn weaknesses(&self, folder: Folder, existing: &Path) -> Vec<String> {
        let (Ok(dir), Ok(metadata)) = (Dir::open(existing), existing.metadata()) else {
            return Vec::new();
        };
        let mut found: Vec<_> =
            file_system_advice(folder, FileSystem::of(&dir)).into_iter().collect();
        if free_space(existing).is_some_and(|free| (1..LITTLE_SPACE).contains(&free)) {
            found.push("has less than 16 MiB of free space; free some, or set `[retention]`");
        }
        let (inbox, mode) = (&self.folders[Folder::Inbox], Mode::from_raw_mode(metadata.mode()));
        if folder == Folder::Inbox && existing == inbox && !files::may_lease_any_file() {
            if mode.intersects(Mode::WGRP | Mode::WOTH) {
                found.push(
                    "takes other users' files, whose writers solverd cannot see without CAP_LEASE; \
                     run it as the packaged service, or have writers rename finished files into place",
                );
            }
            if mode.contains(Mode::SVTX) && metadata.uid() != rustix::process::geteuid().as_raw() {
                found
                    .push("is sticky, so other users' files cannot leave it; run `chmod -t` on it");
            }
        }
        let inbox_device =
            inbox.ancestors().find_map(|parent| parent.metadata().ok()).map(|folder| folder.dev());
        if [Folder::Archive, Folder::Quarantine].contains(&folder)
            && inbox_device != Some(metadata.dev())
        {
            found.push(
                "is on another file system than the inbox, so each input is copied; put both on \
                 one to have inputs renamed",
            );
        }
        found.into_iter().map(str::to_owned).collect()
    }
}

/// What keeps this user from writing to `path`, whose nearest part that exists is `existing`.
fn obstacle(path: &Path, existing: &Path) -> Option<String> {
    let which = if existing == path {
        "is".to_owned()
    } else {
        format!("cannot be made, since {} is", printable_path(existing))
    };
    let everything = Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK;
    let problem = if !existing.is_dir() {
        "not a folder; move that file away, or name another folder in `[folders]`"
    } else if statvfs(existing)
        .is_ok_and(|system| system.f_flag.contains(StatVfsMountFlags::RDONLY))
    {
        "read-only; mount it for writing, or under systemd add it to `ReadWritePaths=`"
    } else if accessat(CWD, existing, everything, AtFlags::EACCESS).is_err() {
        "closed to this user; let the daemon's user read, write and enter it"
    } else if free_space(existing) == Some(0) {
        "on a full disk; free some space, or set `[retention]`"
    } else {
        return None;
    };
    Some(format!("{which} {problem}"))
}

/// `None` if the file system does not say.
fn free_space(path: &Path) -> Option<u64> {
    let system = statvfs(path).ok().filter(|system| system.f_blocks > 0)?;
    let has_no_inodes = system.f_files > 0 && system.f_favail == 0;
    Some(if has_no_inodes { 0 } else { system.f_bavail.saturating_mul(system.f_frsize) })
}

fn file_system_advice(folder: Folder, system: FileSystem) -> Option<&'static str> {
    use FileSystem::{Fuse, Nfs, Smb, Windows};
    Some(match (folder, system) {
        (Folder::Inbox, Nfs | Smb | Fuse) => {
            "is on a network or FUSE file system, where solverd may see neither events nor writers; \
             set `watch.mode = \"poll\"`, and have writers rename finished files into place"
        }
        (Folder::Outbox, Smb | Windows | Fuse) => {
            "may ignore letter case and forbid characters such as `:`; an input whose name does not \
             fit is refused, so use plain names or another file system"
        }
        (Folder::State, Nfs | Smb | Fuse) => {
            "is on a network or FUSE file system, where its lock may not stop a second daemon; set \
             `folders.state` to a local folder"
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn missing_folders_are_fine_and_a_file_in_the_way_is_an_error() {
        let root = tempfile::tempdir().unwrap();
        let spool = Spool::new(Config::default().folders(Some(root.path())).unwrap());
        let errors =
            || spool.diagnose().into_iter().filter(|finding| finding.is_error).collect::<Vec<_>>();
        assert!(errors().is_empty());
        assert_eq!(root.path().read_dir().unwrap().count(), 0);

        std::fs::write(root.path().join("outbox"), "").unwrap();
        let [error] = &errors()[..] else { panic!("{:?}", errors()) };
        assert!(error.message.contains("outbox is not a folder; move that file away"), "{error:?}");
    }
}
