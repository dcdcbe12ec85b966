//! Finds the tests in folders and archives. It knows nothing about solving them.

mod archive;
mod discover;
pub(crate) mod layout;
mod options;
mod root;
mod set;
mod source;
mod unpack;

pub(crate) use archive::is_document;
pub(crate) use discover::discover;
pub(crate) use layout::STATE_FOLDER;
pub(crate) use options::Options;
pub(crate) use root::{Kind, Root};
pub(crate) use set::{Answer, Error, Leftovers, Skipped, Test, TestSet};
pub(crate) use source::{ReadError, Source};
pub(crate) use unpack::{is_archive, unpack, unpack_with};
