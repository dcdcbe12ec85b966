//! Makes the calls on files that Landlock does not cover, on a traced program's behalf.
//!
//! If the program made them after our check, another of its threads could swap the path in between.
//! A file that is none of its business does not exist for these calls.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};
use rustix::io::Errno;
use rustix::process::Pid;

use super::access::Grant;
use super::tree;
use super::view::STREAMS;
use crate::sys::trace::{self, Call};

/// A thread that has stopped at a call.
pub(super) struct Proxy<'a> {
    thread: Pid,
    memory: File,
    scratch: &'a Path,
}

/// What a call to look a file up asks for.
enum Question {
    Stat,
    Statx { mask: u32 },
    Link { room: usize },
}

impl<'a> Proxy<'a> {
    pub(super) fn new(thread: Pid, scratch: &'a Path) -> Result<Self, Errno> {
        let memory = File::options().read(true).write(true).open(format!("/proc/{thread}/mem"));
        Ok(Self { thread, memory: memory.map_err(|_| Errno::PERM)?, scratch })
    }

    /// Changes the mode or the times of a file in the scratch folder.
    pub(super) fn set_metadata(&self, call: &Call) -> Result<u64, Errno> {
        let [a, b, c, ..] = call.arguments;
        let (folder, path, value) = match call.number {
            libc::SYS_fchmod => (a as i32, 0, b),
            libc::SYS_fchmodat | libc::SYS_utimensat => (a as i32, b, c),
            _ => (libc::AT_FDCWD, a, b),
        };
        let file = open(&self.target(folder, &self.path_at(path)?), OFlags::empty())?;
        let real = real_path(&file)?;
        if !real.starts_with(self.scratch) || real == self.scratch {
            return Err(Errno::PERM);
        }
        if call.number == libc::SYS_utimensat {
            rustix::fs::utimensat(CWD, path_of(&file), &self.times_at(value)?, AtFlags::empty())?;
        } else {
            rustix::fs::chmod(path_of(&file), Mode::from_raw_mode(value as u32 & 0o777))?;
        }
        Ok(0)
    }

    /// Answers one of the calls like `stat` and `readlink`, as if only `grant` existed.
    pub(super) fn look_up(&self, call: &Call, grant: &Grant) -> Result<u64, Errno> {
        use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW};
        let [a, b, c, d, e] = call.arguments;
        let link = |room: u64| Question::Link { room: (room as i32).max(0) as usize };
        let (folder, path, flags, reply, question) = match call.number {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_stat => (AT_FDCWD, a, 0, b, Question::Stat),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_lstat => (AT_FDCWD, a, AT_SYMLINK_NOFOLLOW, b, Question::Stat),
            libc::SYS_fstat => (a as i32, 0, AT_EMPTY_PATH, b, Question::Stat),
            libc::SYS_newfstatat => (a as i32, b, d as i32, c, Question::Stat),
            libc::SYS_statx => (a as i32, b, c as i32, e, Question::Statx { mask: d as u32 }),
            libc::SYS_readlinkat => (a as i32, b, AT_SYMLINK_NOFOLLOW, c, link(d)),
            _ => (AT_FDCWD, a, AT_SYMLINK_NOFOLLOW, b, link(c)),
        };
        let file = self.find(folder, &self.path_at(path)?, flags, grant)?;
        let (bytes, result) = match question {
            Question::Stat => (trace::stat_bytes(file.as_fd())?, 0),
            Question::Statx { mask } => (trace::statx_bytes(file.as_fd(), mask)?, 0),
            Question::Link { room } => {
                let target =
                    rustix::fs::readlinkat(&file, "", Vec::new()).map_err(|_| Errno::INVAL)?;
                let length = target.count_bytes().min(room);
                (target.as_bytes()[..length].to_vec(), length as u64)
            }
        };
        self.memory.write_all_at(&bytes, reply).map_err(|_| Errno::FAULT)?;
        Ok(result)
    }

    fn find(&self, folder: i32, path: &Path, flags: i32, grant: &Grant) -> Result<OwnedFd, Errno> {
        // The filter lets no file but a folder be opened without Landlock's consent.
        if path.as_os_str().is_empty() {
            if flags & libc::AT_EMPTY_PATH == 0 {
                return Err(Errno::NOENT);
            }
            return open(&self.target(folder, path), OFlags::empty()).map_err(|_| Errno::BADF);
        }
        let follows = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
        let flags = if follows { OFlags::empty() } else { OFlags::NOFOLLOW };
        let file = open(&self.target(folder, path), flags)?;
        let real = real_path(&file)?;
        let is_own_process = || {
            let own = |thread| real.starts_with(format!("/proc/{thread}"));
            tree::members().into_iter().flat_map(|member| member.threads).any(own)
        };
        // The name of a pipe or a socket is no path.
        let is_shown = !real.is_absolute()
            || real.starts_with(self.scratch)
            || self.scratch.starts_with(&real)
            || grant.shows(&real)
            || (real.starts_with("/proc") && is_own_process());
        if is_shown { Ok(file) } else { Err(Errno::NOENT) }
    }

    /// Our name for the file that the thread means by a descriptor and a path, which may be empty.
    fn target(&self, folder: i32, path: &Path) -> PathBuf {
        let own = format!("/proc/{}", self.thread);
        let selves = [("/proc/self", "/proc/self"), ("/proc/thread-self", "/proc/self")];
        let by_self = STREAMS.into_iter().chain(selves).find_map(|(name, meaning)| {
            Some((meaning.replace("/proc/self", &own), path.strip_prefix(name).ok()?))
        });
        let (base, rest) = by_self.unwrap_or_else(|| match folder {
            libc::AT_FDCWD => (format!("{own}/cwd"), path),
            _ => (format!("{own}/fd/{folder}"), path),
        });
        if rest.as_os_str().is_empty() { base.into() } else { Path::new(&base).join(rest) }
    }

    /// The path at `address`, or an empty one if that is 0.
    fn path_at(&self, address: u64) -> Result<PathBuf, Errno> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        if address == 0 {
            return Ok(PathBuf::new());
        }
        let length = self.memory.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        let end = memchr::memchr(0, &bytes[..length]).ok_or(Errno::NAMETOOLONG)?;
        Ok(OsStr::from_bytes(&bytes[..end]).into())
    }

    /// The two times at `address`, or the present if that is 0.
    fn times_at(&self, address: u64) -> Result<Timestamps, Errno> {
        let mut fields = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 {
            self.memory
                .read_exact_at(fields.as_flattened_mut(), address)
                .map_err(|_| Errno::FAULT)?;
        }
        let [a, b, c, d] = fields.map(i64::from_ne_bytes);
        let time = |tv_sec, tv_nsec| Timespec { tv_sec, tv_nsec };
        Ok(Timestamps { last_access: time(a, b), last_modification: time(c, d) })
    }
}

fn open(path: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
    rustix::fs::open(path, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
}

fn real_path(file: &OwnedFd) -> Result<PathBuf, Errno> {
    fs::read_link(path_of(file)).map_err(|_| Errno::PERM)
}

fn path_of(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}
