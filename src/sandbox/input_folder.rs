//! The scratch folder of a program, which holds a test's input. Making and removing one costs a good
//! part of a small test, so one that a run has left as it was is used again.

use std::ffi::CString;
use std::fs::{self, File, Metadata};
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;

use rustix::fs::{Dir, Timespec, Timestamps, UTIME_NOW, flistxattr_query, futimens};

use super::blob::Blob;
use super::idle::Idle;
use super::scratch::{Scratch, unwritable};
use crate::sys::durable;

/// The folders that have been used, and that wait for the next tests.
#[derive(Default)]
pub(crate) struct InputFolders(Idle<InputFolder>);

pub(crate) struct InputFolder {
    pub(crate) scratch: Scratch,
    input: File,
    as_made: Traces,
}

/// All that a program can change in its folder, apart from the input's bytes and the times.
#[derive(PartialEq)]
struct Traces {
    /// The first few names, each with its inode.
    entries: Vec<(CString, u64)>,
    /// A folder that has held many files stays large.
    folder_size: u64,
    folder: Attributes,
    input: Attributes,
    /// A lock can outlive its process, in a descriptor that was sent and never received.
    is_input_locked: bool,
}

#[derive(PartialEq)]
struct Attributes {
    inode: u64,
    mode: u32,
    owners: [u32; 2],
    links: u64,
    /// The length of the list of extended attributes, which include access lists.
    extended: Option<usize>,
}

impl InputFolders {
    /// A folder that holds `input` under each of `names`, and nothing else. With no names it looks
    /// empty. The names must be the same in every call.
    pub(crate) fn take(&self, input: &Blob, names: &[String]) -> io::Result<InputFolder> {
        let spare = self.0.take(|_| Some(())).filter(|folder| folder.refill(input).is_ok());
        spare.map_or_else(|| InputFolder::new(input, names), Ok)
    }

    /// Keeps a folder in which a program has run, unless that has left a trace.
    pub(crate) fn give_back(&self, folder: InputFolder) {
        let InputFolder { scratch, input, as_made } = &folder;
        if Traces::of(scratch, input, as_made.entries.len() + 1).is_ok_and(|now| now == *as_made) {
            self.0.put(folder);
        }
    }
}

impl InputFolder {
    fn new(bytes: &Blob, names: &[String]) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let input = match names.split_first() {
            None => scratch.unnamed(&bytes.whole()?)?,
            Some((first, others)) => {
                scratch.copy(first, bytes)?;
                let first = scratch.path().join(first);
                for name in others {
                    // A file system that folds letter case has `INPUT.TXT` already.
                    let _ = fs::hard_link(&first, scratch.path().join(name));
                }
                File::options().write(true).open(first).map_err(unwritable)?
            }
        };
        let as_made = Traces::of(&scratch, &input, usize::MAX).map_err(unwritable)?;
        Ok(Self { scratch, input, as_made })
    }

    /// The input, to be a program's standard input. It is opened anew, and only for reading.
    pub(crate) fn open(&self) -> io::Result<File> {
        File::open(format!("/proc/self/fd/{}", self.input.as_raw_fd()))
    }

    fn refill(&self, bytes: &Blob) -> io::Result<()> {
        let mut file = &self.input;
        file.rewind()?;
        bytes.copy_to(&mut file)?;
        // A program can write past the end of a file that it has mapped, and only shrinking the
        // file is sure to wipe that. Emptying it instead would make ext4 write it to the disk.
        file.write_all(&[0])?;
        file.set_len(bytes.len())?;
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        let times = Timestamps { last_access: now, last_modification: now };
        futimens(file, &times)?;
        futimens(self.scratch.folder(), &times)?;
        // Some file systems report a full disk only when a descriptor is closed.
        durable::close(file.try_clone()?)
    }
}

impl Traces {
    fn of(scratch: &Scratch, input: &File, most_entries: usize) -> io::Result<Self> {
        let entries = Dir::read_from(scratch.folder())?.take(most_entries);
        let entries =
            entries.map(|entry| entry.map(|entry| (entry.file_name().to_owned(), entry.ino())));
        // An unconfined program can replace its folder, so that is asked for by its name.
        let folder = scratch.path().symlink_metadata()?;
        Ok(Self {
            entries: entries.collect::<Result<_, _>>()?,
            folder_size: folder.len(),
            folder: Attributes::of(&folder, scratch.folder()),
            input: Attributes::of(&input.metadata()?, input.as_fd()),
            is_input_locked: input.try_lock().is_err() || input.unlock().is_err(),
        })
    }
}

impl Attributes {
    fn of(metadata: &Metadata, file: BorrowedFd) -> Self {
        Self {
            inode: metadata.ino(),
            mode: metadata.mode(),
            owners: [metadata.uid(), metadata.gid()],
            links: metadata.nlink(),
            extended: flistxattr_query(file).ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rustix::fs::{XattrFlags, fsetxattr};

    use super::*;

    #[test]
    #[ignore = "needs extended attributes"]
    fn a_folder_or_an_input_with_a_new_extended_attribute_is_not_used_again() {
        for marked in [None, Some(0), Some(1)] {
            let folders = InputFolders::default();
            let first = folders.take(&Blob::EMPTY, &[]).unwrap();
            if let Some(file) =
                marked.map(|index| [first.scratch.folder(), first.input.as_fd()][index])
            {
                fsetxattr(file, "user.mark", b"1", XattrFlags::empty()).unwrap();
            }
            let path = first.scratch.path().to_owned();
            folders.give_back(first);
            let second = folders.take(&Blob::EMPTY, &[]).unwrap();
            assert_eq!(second.scratch.path() == path, marked.is_none());
        }
    }
}
