//! Says why a file in the inbox will never be taken, and what would have it taken.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use crate::config::Extensions;
use crate::text::printable;

/// A file that is not hidden and is no job. It displays as the reason.
pub(crate) struct Ignored {
    /// Relative to the inbox.
    pub(crate) path: PathBuf,
    /// Whether it will probably go away by itself.
    pub(crate) is_transient: bool,
    pub(super) is_regular: bool,
    pub(super) is_source: bool,
    pub(super) is_archive: bool,
    /// Whether this inbox takes solutions, so that the file was most likely meant as one.
    pub(super) may_be_solution: bool,
}

impl Display for Ignored {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let extension = self.path.extension().unwrap_or_default().as_encoded_bytes();
        let extension = printable(extension).to_lowercase();
        if !self.is_regular {
            f.write_str("it is a link or a special file, and only regular files are taken")
        } else if self.is_transient {
            f.write_str("it looks like an unfinished upload or an editor's copy")
        } else if self.is_source {
            f.write_str("it is a source file; set `watch.solutions = true` to have it judged")
        } else if self.is_archive {
            f.write_str("it is an archive; unpack it, or set `watch.sets = true` if it holds tests")
        } else if self.may_be_solution {
            f.write_str(
                "its extension is no language's; rename it, or add the extension to a \
                 `[languages.NAME]` table for a solution, or to `watch.extensions` for an input",
            )
        } else if Extensions::allows(&extension) {
            write!(f, "add \"{extension}\" to `watch.extensions` to have it taken, or rename it")
        } else {
            f.write_str("rename it to end in one of `watch.extensions`, such as .in")
        }
    }
}
