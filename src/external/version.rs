//! The version of a user's program: a hash of its table and of the files that the table names.
//!
//! Output folders store versions, so the bytes that are hashed never change. A key that is added
//! later enters the hash only where it is set. A file is read again only when its metadata changes.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::command::Command;
use super::jury::JuryCommand;
use crate::job::unique_version;
use crate::protocol::Tokens;
use crate::sandbox::Limits;

/// Folders are searched for new files during at most one part in this many of the time.
const SEARCH_SHARE: u32 = 20;
/// A search that is quicker than this is repeated every time.
const QUICK_SEARCH: Duration = Duration::from_millis(5);

/// All that decides what a program does with an input.
pub(super) struct Fingerprint<'a> {
    pub(super) command: &'a Command,
    pub(super) validator: Option<&'a JuryCommand>,
    pub(super) checker: Option<&'a JuryCommand>,
    pub(super) depends: &'a [PathBuf],
    pub(super) tokens: &'a Tokens,
    pub(super) is_confined: bool,
}

pub(super) struct Version {
    parts: Vec<Part>,
    latest: Mutex<Option<Arc<Snapshot>>>,
}

/// A piece of what is hashed.
enum Part {
    Text(String),
    /// A file, or those files below a folder that the function wants.
    Files(PathBuf, fn(&Path) -> bool),
}

/// The program's files at one moment.
struct Snapshot {
    version: String,
    files: HashMap<PathBuf, Hashed>,
    /// Until then, no folder is searched unless a known file has changed.
    next_search: Instant,
}

#[derive(Clone)]
struct Hashed {
    stamp: Stamp,
    /// False if a later write could still have got the same stamp.
    is_settled: bool,
    /// As it enters the version.
    text: String,
}

/// What changes whenever a file does. No program can set the time of the last change.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    inode: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Version {
    pub(super) fn of(fingerprint: Fingerprint) -> Self {
        let Fingerprint { command, validator, checker, depends, tokens, is_confined } = fingerprint;
        let mut parts = command_parts(command);
        for jury in [validator, checker] {
            parts.push(Part::Text("\n".to_owned()));
            parts.extend(jury.into_iter().flat_map(jury_parts));
        }
        // Python writes these as it runs.
        let is_source = |file: &Path| file.extension().is_none_or(|it| it != "pyc");
        parts.extend(depends.iter().map(|path| Part::Files(path.clone(), is_source)));
        let later_keys = [
            (*tokens != Tokens::default()).then(|| format!("\ntokens {}", tokens.fingerprint())),
            is_confined.then(|| "\nsandbox".to_owned()),
            checker.filter(|it| !it.needs_answer).map(|_| "\nneeds no answer".to_owned()),
        ];
        parts.extend(later_keys.into_iter().flatten().map(Part::Text));
        Self { parts, latest: Mutex::default() }
    }

    pub(super) fn now(&self) -> String {
        self.snapshot().version.clone()
    }

    /// Does `run`, and returns with its result the version that it ran. If a file changed
    /// meanwhile, nobody can know which that was, and the version equals no other.
    pub(super) fn during<T>(&self, run: impl FnOnce() -> T) -> (T, String) {
        let before = self.snapshot();
        let result = run();
        let is_same = before.is_unchanged() && before.version == self.snapshot().version;
        (result, if is_same { before.version.clone() } else { unique_version() })
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(snapshot) = &*latest
            && Instant::now() < snapshot.next_search
            && snapshot.files.values().all(|file| file.is_settled)
            && snapshot.is_unchanged()
        {
            return Arc::clone(snapshot);
        }
        let snapshot = Arc::new(Snapshot::take(&self.parts, latest.as_deref()));
        Arc::clone(latest.insert(snapshot))
    }
}

impl Snapshot {
    fn take(parts: &[Part], earlier: Option<&Self>) -> Self {
        let (mut hasher, mut files) = (blake3::Hasher::new(), HashMap::new());
        let mut searching = Duration::ZERO;
        for part in parts {
            let (root, is_wanted) = match part {
                Part::Text(text) => {
                    hasher.update(text.as_bytes());
                    continue;
                }
                Part::Files(root, is_wanted) => (root, is_wanted),
            };
            let started = Instant::now();
            let entries = WalkDir::new(root).sort_by_file_name().into_iter().flatten();
            let found: Vec<_> =
                entries.filter(|it| it.depth() == 0 || is_wanted(it.path())).collect();
            searching += started.elapsed();
            for entry in found {
                let Some(stamp) = Stamp::of(entry.path()) else { continue };
                let known = earlier.and_then(|earlier| earlier.files.get(entry.path()));
                let known = known.filter(|known| known.is_settled && known.stamp == stamp);
                let file = known.cloned().unwrap_or_else(|| Hashed::read(entry.path(), stamp));
                let name = quoted(entry.file_name().as_bytes());
                hasher.update(format!("{name} {}", file.text).as_bytes());
                files.insert(entry.into_path(), file);
            }
        }
        let pause = searching.saturating_sub(QUICK_SEARCH) * SEARCH_SHARE;
        let version = hasher.finalize().to_hex()[..32].to_owned();
        Self { version, files, next_search: Instant::now() + pause }
    }

    fn is_unchanged(&self) -> bool {
        self.files.iter().all(|(path, file)| Stamp::of(path) == Some(file.stamp))
    }
}

impl Hashed {
    fn read(path: &Path, stamp: Stamp) -> Self {
        let is_settled = stamp.is_settled();
        let hash = File::open(path)
            .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        let (text, is_settled) = match hash {
            Ok(hash) => (format!("Ok(Hash(\"{hash}\"))"), is_settled),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                ("Err(PermissionDenied)".to_owned(), is_settled)
            }
            Err(_) => (unique_version(), false),
        };
        Self { stamp, is_settled, text }
    }
}

impl Stamp {
    /// `None` unless `path` leads to a regular file.
    fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            inode: (file.dev(), file.ino()),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }

    /// Whether the file system's clock has ticked since the change. Some tick every two seconds.
    fn is_settled(self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2000 } else { 20 });
        let changed = Timestamp::new(seconds, nanoseconds as i32).unwrap_or_default();
        Timestamp::now().duration_since(changed).unsigned_abs() > tick
    }
}

fn command_parts(command: &Command) -> Vec<Part> {
    let Limits { time, cpu_time, memory, output } = command.limits;
    let (words, time) = (list(&command.written), duration(time));
    let mut text = format!("{words} Limits {{ time: {time}, memory: {memory}, output: {output} }}");
    text.extend(cpu_time.map(|limit| format!(" cpu_time {}", duration(limit))));
    // A class path is often the config's own folder, where tests and reports come and go.
    let is_code = |file: &Path| file.extension().is_some_and(|it| it == "class" || it == "jar");
    let files = command.files.iter().map(|path| Part::Files(path.clone(), is_code));
    [Part::Text(text)].into_iter().chain(files).collect()
}

fn jury_parts(jury: &JuryCommand) -> impl Iterator<Item = Part> {
    let text = format!("{} {}", jury.protocol.stored_name(), list(&jury.flags));
    [Part::Text(text)].into_iter().chain(command_parts(&jury.command))
}

/// Such as `["sh", "sum.sh"]`.
fn list(words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| quoted(word.as_bytes())).collect();
    format!("[{}]", words.join(", "))
}

/// `word` as a string literal of Rust's.
fn quoted(word: &[u8]) -> String {
    let mut text = String::from('"');
    for chunk in word.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c == '\'' { text.push(c) } else { text.extend(c.escape_debug()) }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text + "\""
}

/// Such as `60s` or `1.5ms`, in the largest unit of which it has a whole one.
fn duration(duration: Duration) -> String {
    let nanoseconds = duration.as_nanos();
    let units = [(9, "s"), (6, "ms"), (3, "µs")];
    let fits = |&(digits, _): &(u32, &str)| nanoseconds >= 10_u128.pow(digits);
    let (digits, unit) = units.into_iter().find(fits).unwrap_or((0, "ns"));
    let (whole, rest) = (nanoseconds / 10_u128.pow(digits), nanoseconds % 10_u128.pow(digits));
    let fraction = format!(".{rest:00$}", digits as usize);
    format!("{whole}{}{unit}", fraction.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_written_as_the_first_release_wrote_them() {
        for (nanoseconds, text) in [
            (60_000_000_000, "60s"),
            (1_050_000_000, "1.05s"),
            (200_000_000, "200ms"),
            (1_500, "1.5µs"),
            (10, "10ns"),
        ] {
            assert_eq!(duration(Duration::from_nanos(nanoseconds)), text);
        }
        assert_eq!(
            list(&["it's".into(), "\"я\"\\\n\x1b".into()]),
            r#"["it's", "\"я\"\\\n\u{1b}"]"#
        );
        assert_eq!(quoted(b"a\xff"), r#""a\xFF""#);
    }

    #[test]
    fn a_file_is_read_again_only_after_it_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("program");
        fs::write(&path, "old").unwrap();
        let parts = [Part::Files(path.clone(), |_| true)];
        let mut first = Snapshot::take(&parts, None);
        let file = first.files.get_mut(&path).unwrap();
        (file.is_settled, file.text) = (true, "remembered".to_owned());
        assert_eq!(Snapshot::take(&parts, Some(&first)).files[&path].text, "remembered");

        fs::write(&path, "newer").unwrap();
        let text = &Snapshot::take(&parts, Some(&first)).files[&path].text;
        assert!(text.contains(blake3::hash(b"newer").to_hex().as_str()), "{text}");
    }
}
