//! Removes what is of no more use: a killed daemon's temporary files, and what retention lets go.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{Spool, Version};
use crate::config::Folder;

impl Spool {
    /// Removes this spool's temporary files. Only for a daemon that has yet to make any.
    pub(super) fn sweep(&self) {
        for folder in [Folder::Inbox, Folder::Outbox, Folder::Quarantine, Folder::Archive] {
            self.walk(
                folder,
                "".as_ref(),
                |_| true,
                |dir, _, file| {
                    if self.temporaries.includes(file) && dir.remove(file).is_err() {
                        self.temporaries.are_left.store(true, Ordering::Relaxed);
                    }
                },
            );
        }
    }

    /// Deletes the files that came to `folder`, or were last added to, more than `keep` ago.
    /// Returns their number.
    pub(crate) fn expire(&self, folder: Folder, keep: Duration) -> usize {
        let mut deleted = 0;
        let is_visible = |path: &std::path::Path| !super::name::is_hidden(path);
        self.walk(folder, "".as_ref(), is_visible, |dir, _, file| {
            let stat = dir.stat(file).ok().flatten().filter(|_| is_visible(file.as_ref()));
            if stat.is_some_and(|stat| Version::of(&stat).age() > keep) {
                deleted += usize::from(dir.remove(file).unwrap_or(false));
            }
        });
        deleted
    }
}
