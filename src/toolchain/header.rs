//! Keeps `bits/stdc++.h` precompiled in the cache, once that pays.
//!
//! Making the header takes as long as two or three builds, and each build with it takes a quarter
//! of the time. No build waits for another worker's header, and none depends on having one.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::cache::{Entry, Key, Kind};
use super::compiler::Tools;
use super::cpp::WHOLE_LIBRARY;
use super::template::{Layout, PROGRAM};
use super::{BuildError, Language, Toolchain};
use crate::sandbox::{Ending, Limits, Scratch, Streams};
use crate::sys::durable;

/// The file of a header's entry. Asked to include `library`, GCC and Clang take `library.gch`.
/// There is no `library` itself, so a compiler fails if the header does not suit it.
const INCLUDED: &str = "library";
const PRECOMPILED: &str = "library.gch";

/// GCC 12 makes one of 118 MiB.
const LARGEST: u64 = 256 << 20;
const TIME_TO_MAKE: Duration = Duration::from_secs(120);

/// A process that has done this many unannounced builds is likely to do enough more to pay for a header.
const MANY_BUILDS: usize = 8;

/// What this process knows of each header, by its key in the cache.
#[derive(Default)]
pub(super) struct Headers(Mutex<HashMap<Key, Arc<Mutex<Known>>>>);

#[derive(Default)]
struct Known {
    /// Whether a header is worth making for the builds that were announced, if any were.
    pays: Option<bool>,
    builds_without: usize,
    is_being_made: bool,
}

/// The header of one compiler with one set of flags, whether it has been made or not.
pub(super) struct Header<'a> {
    toolchain: &'a Toolchain,
    language: &'a Language,
    tools: &'a Tools,
    key: Key,
    known: Arc<Mutex<Known>>,
}

impl<'a> Header<'a> {
    pub(super) fn of(toolchain: &'a Toolchain, language: &'a Language, tools: &'a Tools) -> Self {
        let facts = serde_json::json!({
            "header": WHOLE_LIBRARY,
            "compile": language.compile,
            "tools": tools.identity(),
            "is_confined": toolchain.is_confining(),
        });
        let key = Key::new(Kind::Header, &facts);
        let mut all = toolchain.headers.0.lock();
        Self { toolchain, language, tools, key, known: Arc::clone(all.entry(key).or_default()) }
    }

    /// Decides whether to make it for this many builds, which `workers` are about to share.
    pub(super) fn expect(&self, builds: usize, workers: usize) {
        // While one worker makes it, each of the others does two or three builds without it.
        self.known().pays = Some(builds > 2 * workers + 1);
    }

    /// The header for one build: the cache's, or a new one if that pays.
    pub(super) fn get(&self) -> Option<Entry> {
        let mut known = self.known();
        if let Some(entry) = self.toolchain.cache.get(self.key) {
            return Some(entry);
        }
        let is_due =
            !known.is_being_made && known.pays.unwrap_or(known.builds_without >= MANY_BUILDS);
        if !is_due || !self.has_room() {
            known.builds_without += 1;
            return None;
        }
        // It is tried once. If it fails or is lost, the builds after that must earn another try.
        (known.is_being_made, known.pays) = (true, known.pays.and(Some(false)));
        known.builds_without = 0;
        drop(known);
        let made = self.make();
        self.known().is_being_made = false;
        made.ok()
    }

    fn make(&self) -> Result<Entry, BuildError> {
        let Self { toolchain, language, tools, .. } = *self;
        // Clang refuses a header whose source is gone, so the source is one that never goes.
        let layout = Layout::of_one("/dev/null");
        let flags = ["-c", "-x", "c++-header", "-include", WHOLE_LIBRARY].map(OsString::from);
        let mut command = toolchain.compiler_command(language, &layout, tools, &flags)?;
        command.limits = Limits { time: TIME_TO_MAKE, output: LARGEST, ..command.limits };
        let scratch = Scratch::new()?;
        if toolchain.launcher.run(&command, &scratch, Streams::default())?.ending != Ending::Exit(0)
        {
            return Err(BuildError::Rejected(format!("{WHOLE_LIBRARY} does not compile")));
        }
        Ok(toolchain.cache.put(self.key, |folder| {
            let mut copy = File::create_new(folder.join(PRECOMPILED))?;
            io::copy(&mut scratch.open(PROGRAM)?, &mut copy)?;
            durable::close(copy)
        })?)
    }

    /// A header must not crowd out the rest of the cache, or fill a disk that other builds need.
    fn has_room(&self) -> bool {
        let is_roomy = |folder: &Path| {
            rustix::fs::statvfs(folder)
                .is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >= 4 * LARGEST)
        };
        let cache = &self.toolchain.cache;
        cache.limit() >= 2 * LARGEST
            && cache.folder().is_ok_and(is_roomy)
            && is_roomy(&std::env::temp_dir())
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }
}

/// The flags that make a compiler start from the header in `entry`.
pub(super) fn flags(entry: &Entry) -> [OsString; 2] {
    ["-include".into(), entry.path.join(INCLUDED).into()]
}
