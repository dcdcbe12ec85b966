//! Reads archives, and trusts nothing that they say.
//!
//! Each format has a reader that lists its entries, and `tree` makes safe paths of those. Memory
//! grows with the number of entries, and never with their size.

mod compression;
mod entry;
mod format;
mod limits;
mod names;
mod read_7z;
mod read_tar;
mod read_zip;
mod region;
mod spill;
mod tree;

pub(super) use entry::{ArchiveError, Content, UNWANTED, Wanted};
pub(crate) use format::{Format, folder_name, has_archive_extension, head_of, is_document};
pub(super) use limits::MOST_ENTRIES;
pub(crate) use names::NamesEncoding;
pub(super) use region::Region;
pub(super) use spill::Spill;
pub(super) use tree::{BadLink, Node, Tree};

/// Lists the archive in `content`. With no `encoding`, that of its names is detected. A file that is
/// not `wanted` is listed as such, and takes no room in the `spill`.
pub(super) fn open(
    content: Content,
    format: Format,
    encoding: Option<NamesEncoding>,
    spill: &mut Spill,
    wanted: Wanted,
) -> Result<Tree, ArchiveError> {
    let region = |spill: &mut Spill| match &content {
        Content::Plain(region) => Ok(region.clone()),
        zipped => spill.keep(|out| zipped.copy_to(out)),
    };
    let mut list = || match format {
        Format::Zip => read_zip::list(region(spill)?, wanted),
        Format::SevenZip => read_7z::list(region(spill)?, spill, wanted),
        Format::Tar(None) => read_tar::list(&region(spill)?, spill, wanted),
        Format::Tar(Some(compression)) => {
            read_tar::list_compressed(region(spill)?, compression, spill, wanted)
        }
        Format::Foreign(name) => Err(ArchiveError::Archive(format!(
            "it is in the {name} format; unpack it, or pack it again as zip, tar or 7z"
        ))),
    };
    match list().and_then(|entries| Tree::new(entries, format, encoding)) {
        Ok(tree) => Ok(tree),
        Err(ArchiveError::Archive(why)) => {
            Err(ArchiveError::Archive(format!("cannot read the {}: {why}", format.noun())))
        }
        Err(machine) => Err(machine),
    }
}
