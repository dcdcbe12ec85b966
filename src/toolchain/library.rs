//! Keeps a language's standard library precompiled in the cache, where compiling it would be most of
//! each build. No verdict depends on having it.
//!
//! Making C++'s takes as long as two or three builds, and each build with it takes a quarter of the
//! time. So it is made once that pays, and no build waits for it. Making Go's takes about as long as
//! one build, and each build with it takes a twentieth. So the first build makes it, and others wait.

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
use super::cpp::{self, WHOLE_LIBRARY};
use super::files::copy_out;
use super::recognise::Prepared;
use super::template::{Layout, PROGRAM};
use super::{BuildError, Language, Toolchain};
use crate::sandbox::{Blob, Ending, Limits, Scratch, Streams};
use crate::sys::durable;

/// The file of C++'s entry. Asked to include `library`, GCC and Clang take `library.gch`. There is no
/// `library` itself, so a compiler fails if the header does not suit it.
const INCLUDED: &str = "library";
const PRECOMPILED: &str = "library.gch";

/// Where Go keeps compiled packages, below its home. Since Go 1.20, none come with the compiler.
const GO_CACHE: &str = ".cache/go-build";
const GO_SOURCE: &str = "library.go";

/// It imports what solutions commonly do. A build compiles any other package for itself.
const GO_PROGRAM: &str = r#"package main
import (
    _ "bufio"; _ "bytes"; _ "container/heap"; _ "container/list"; _ "fmt"; _ "io/ioutil"; _ "log"
    _ "math"; _ "math/bits"; _ "math/rand"; _ "os"; _ "sort"; _ "strconv"; _ "strings"
)
func main() {}
"#;

/// GCC 12 makes one of 118 MiB.
const LARGEST: u64 = 256 << 20;
const TIME_TO_MAKE: Duration = Duration::from_secs(120);

/// A process that has done this many unannounced builds is likely to do enough more to pay for a header.
const MANY_BUILDS: usize = 8;

/// What can be precompiled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Library {
    /// `bits/stdc++.h`, as a precompiled header.
    Cpp,
    /// The usual packages, as a build cache.
    Go,
}

/// What this process knows of each precompiled library, by its key in the cache.
#[derive(Default)]
pub(super) struct Libraries(Mutex<HashMap<Key, Arc<Mutex<Known>>>>);

#[derive(Default)]
struct Known {
    /// Whether it is worth making for the builds that were announced, if any were.
    pays: Option<bool>,
    builds_without: usize,
    is_being_made: bool,
    has_failed: bool,
}

/// The library of one compiler with one set of flags, whether it has been made or not.
pub(super) struct Precompiled<'a> {
    library: Library,
    toolchain: &'a Toolchain,
    language: &'a Language,
    tools: &'a Tools,
    key: Key,
    known: Arc<Mutex<Known>>,
}

impl Library {
    /// The one that would shorten this build.
    pub(super) fn used_by(prepared: &Prepared) -> Option<Self> {
        match &prepared.language.compile[..] {
            [go, build, ..] if Path::new(go).ends_with("go") && build == "build" => Some(Self::Go),
            _ => cpp::can_use_precompiled_header(prepared).then_some(Self::Cpp),
        }
    }

    /// Lets a compiler in `scratch` start from `entry`, and returns the flags that it needs for that.
    pub(super) fn lend(
        self,
        entry: &Entry,
        scratch: &Scratch,
        tools: &mut Tools,
    ) -> io::Result<Vec<OsString>> {
        if self == Self::Cpp {
            tools.readable.push(entry.path.clone());
            return Ok(vec!["-include".into(), entry.path.join(INCLUDED).into()]);
        }
        // Go writes to its cache, so each build gets a copy, and none can leave anything for the next.
        for (path, _) in &entry.listing.0 {
            let name = path.strip_prefix(&entry.path).map_err(io::Error::other)?;
            scratch.copy(
                Path::new(GO_CACHE).join(name),
                &Blob::of_file(File::open(path)?, LARGEST)?,
            )?;
        }
        Ok(Vec::new())
    }
}

impl<'a> Precompiled<'a> {
    pub(super) fn of(
        library: Library,
        toolchain: &'a Toolchain,
        language: &'a Language,
        tools: &'a Tools,
    ) -> Self {
        let facts = serde_json::json!({
            "source": if library == Library::Go { GO_PROGRAM } else { WHOLE_LIBRARY },
            "compile": language.compile,
            "env": language.row.env,
            "tools": tools.identity(),
            "is_confined": toolchain.is_confining(),
        });
        let key = Key::new(Kind::Library, &facts);
        let known = Arc::clone(toolchain.libraries.0.lock().entry(key).or_default());
        Self { library, toolchain, language, tools, key, known }
    }

    /// Decides whether to make it for this many builds, which `workers` are about to share.
    pub(super) fn expect(&self, builds: usize, workers: usize) {
        // While one worker makes it, each of the others does two or three builds without it.
        self.known.lock().pays = Some(builds > 2 * workers + 1);
    }

    /// The library for one build: the cache's, or a new one if that pays.
    pub(super) fn get(&self) -> Option<Entry> {
        let mut known = self.known.lock();
        if let Some(entry) = self.toolchain.cache.get(self.key) {
            return Some(entry);
        }
        let is_worth_waiting_for = self.library == Library::Go && !known.has_failed;
        let pays =
            is_worth_waiting_for || known.pays.unwrap_or(known.builds_without >= MANY_BUILDS);
        if !pays || known.is_being_made || !self.has_room() {
            known.builds_without += 1;
            return None;
        }
        // If it fails, the builds after that must earn another try.
        (known.is_being_made, known.pays) = (true, known.pays.and(Some(false)));
        known.builds_without = 0;
        let make = || self.make().ok();
        let made =
            if is_worth_waiting_for { make() } else { MutexGuard::unlocked(&mut known, make) };
        (known.is_being_made, known.has_failed) = (false, made.is_none());
        made
    }

    fn make(&self) -> Result<Entry, BuildError> {
        let Self { library, toolchain, language, tools, .. } = *self;
        let scratch = Scratch::new()?;
        let mut command = match library {
            Library::Cpp => {
                // Clang refuses a header whose source is gone, so the source is one that never goes.
                let flags =
                    ["-c", "-x", "c++-header", "-include", WHOLE_LIBRARY].map(OsString::from);
                toolchain.compiler_command(language, &Layout::of_one("/dev/null"), tools, &flags)?
            }
            Library::Go => {
                scratch.write(GO_SOURCE, GO_PROGRAM.as_bytes())?;
                toolchain.compiler_command(language, &Layout::of_one(GO_SOURCE), tools, &[])?
            }
        };
        command.limits = Limits { time: TIME_TO_MAKE, output: LARGEST, ..command.limits };
        if toolchain.launcher.run(&command, &scratch, Streams::default())?.ending != Ending::Exit(0)
        {
            return Err(BuildError::Rejected("the library does not compile".to_owned()));
        }
        Ok(toolchain.cache.put(self.key, |folder| match library {
            Library::Cpp => {
                let mut copy = File::create_new(folder.join(PRECOMPILED))?;
                io::copy(&mut scratch.open(PROGRAM)?, &mut copy)?;
                durable::close(copy)
            }
            Library::Go => copy_out(&scratch, GO_CACHE.as_ref(), folder),
        })?)
    }

    /// A library must not crowd out the rest of the cache, or fill a disk that other builds need.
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
}
