//! Turns the kernel's file events into hints. A hint can be lost or wrong; it only saves time.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam_channel::{Receiver, Sender};
use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RenameMode};
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
};

use crate::spool::{claimed_input, is_hidden};

const BACKLOG: usize = 4096;

/// Paths are relative to the inbox.
pub(super) enum Hint {
    Written(PathBuf),
    /// A file or a folder was moved here.
    Renamed(PathBuf),
    NewFolder(PathBuf),
    /// Something happened that only a scan can make sense of.
    Unclear,
    /// From now on some events will not come, for this reason.
    Failed(String),
}

/// Watches on a thread of its own until it is dropped.
pub(super) struct Watcher {
    _notify: RecommendedWatcher,
    pub(super) hints: Receiver<Hint>,
    overflowed: Arc<AtomicBool>,
}

impl Watcher {
    pub(super) fn start(inbox: &Path) -> Result<Self, String> {
        let (sender, hints) = crossbeam_channel::bounded(BACKLOG);
        let overflowed = Arc::new(AtomicBool::new(false));
        let handler = Handler {
            inbox: inbox.into(),
            hints: sender,
            overflowed: Arc::clone(&overflowed),
            put_back: None,
        };
        // The default includes opens, so our own scans would wake us.
        let kinds = EventKindMask::CREATE
            | EventKindMask::REMOVE
            | EventKindMask::MODIFY_NAME
            | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
        let mut notify = RecommendedWatcher::new(handler, config).map_err(describe)?;
        notify.watch(inbox, RecursiveMode::Recursive).map_err(describe)?;
        Ok(Self { _notify: notify, hints, overflowed })
    }

    /// Whether hints were dropped since the last call.
    pub(super) fn has_overflowed(&self) -> bool {
        self.overflowed.swap(false, Ordering::Relaxed)
    }
}

struct Handler {
    inbox: PathBuf,
    hints: Sender<Hint>,
    overflowed: Arc<AtomicBool>,
    /// The kernel's rename cookie for the last rename of a claimed file, which is our own doing.
    put_back: Option<usize>,
}

impl notify::EventHandler for Handler {
    fn handle_event(&mut self, event: notify::Result<Event>) {
        let hint = match event {
            Ok(event) => self.hint(&event),
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                Some(Hint::Failed(describe(error)))
            }
            Err(_) => Some(Hint::Unclear),
        };
        // To wait here would only move the overflow into the kernel.
        if hint.is_some_and(|hint| self.hints.try_send(hint).is_err()) {
            self.overflowed.store(true, Ordering::Relaxed);
        }
    }
}

impl Handler {
    fn hint(&mut self, event: &Event) -> Option<Hint> {
        if event.need_rescan() {
            return Some(Hint::Unclear);
        }
        let path = event.paths.first()?.strip_prefix(&self.inbox).ok()?;
        let hint = match event.kind {
            EventKind::Remove(_) | EventKind::Modify(_) if path.as_os_str().is_empty() => {
                return Some(Hint::Unclear);
            }
            EventKind::Modify(ModifyKind::Name(RenameMode::From))
                if claimed_input(path).is_some() =>
            {
                self.put_back = event.tracker();
                return None;
            }
            EventKind::Modify(ModifyKind::Name(RenameMode::To))
                if event.tracker() != self.put_back =>
            {
                Hint::Renamed
            }
            EventKind::Create(CreateKind::Folder) => Hint::NewFolder,
            EventKind::Create(_) | EventKind::Access(AccessKind::Close(AccessMode::Write)) => {
                Hint::Written
            }
            _ => return None,
        };
        (!is_hidden(path)).then(|| hint(path.to_owned()))
    }
}

fn describe(error: notify::Error) -> String {
    match error.kind {
        notify::ErrorKind::MaxFilesWatch => {
            "no watches are left; raise fs.inotify.max_user_watches".to_owned()
        }
        _ => crate::text::printable(error.to_string().as_bytes()),
    }
}
