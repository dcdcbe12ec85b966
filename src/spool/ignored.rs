//! Says why a file in the inbox will never be taken, and what would have it taken.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use crate::config::Extensions;
use crate::text::printable;

const ARCHIVES: [&str; 8] = ["7z", "bz2", "gz", "tar", "tgz", "xz", "zip", "zst"];

/// What uploaders and editors call a file that they are about to rename or remove.
const TRANSIENT: [&str; 7] =
    ["crdownload", "download", "filepart", "part", "partial", "swp", "tmp"];

/// A file that is not hidden and is no input. It displays as the reason.
pub(crate) struct Ignored {
    /// Relative to the inbox.
    pub(crate) path: PathBuf,
    pub(crate) is_regular: bool,
}

impl Ignored {
    /// Whether it will probably go away by itself.
    pub(crate) fn is_transient(&self) -> bool {
        let extension = self.extension();
        TRANSIENT.contains(&&*extension) || extension.ends_with('~')
    }

    fn extension(&self) -> String {
        printable(self.path.extension().unwrap_or_default().as_encoded_bytes()).to_lowercase()
    }
}

impl Display for Ignored {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let extension = self.extension();
        if !self.is_regular {
            f.write_str("it is a link or a special file, and only regular files are taken")
        } else if self.is_transient() {
            f.write_str("it looks like an unfinished upload or an editor's copy")
        } else if ARCHIVES.contains(&&*extension) {
            f.write_str("it is an archive; unpack it, or give it to `solverd batch`")
        } else if Extensions::allows(&extension) {
            write!(f, "add \"{extension}\" to `watch.extensions` to have it taken, or rename it")
        } else {
            f.write_str("rename it to end in one of `watch.extensions`, such as .in")
        }
    }
}
