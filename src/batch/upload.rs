//! Packs each answered test with its answer into a zip, as a judge's importer expects it.

use std::collections::HashSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::naming::PlannedTest;
use super::options::Error;
use crate::report::OutFolder;
use crate::testset::Root;
use crate::text::printable_path;

pub(super) fn path(out: &OutFolder) -> PathBuf {
    out.path().join(name(out))
}

fn name(out: &OutFolder) -> PathBuf {
    out.own_name("upload", "zip")
}

/// Removes the last run's zip, unless that is what this run was given to read.
pub(super) fn withdraw(out: &OutFolder, roots: &[Root]) -> Result<(), Error> {
    let Ok(zip) = path(out).canonicalize() else { return Ok(()) };
    if roots.iter().any(|root| root.path.canonicalize().is_ok_and(|path| path == zip)) {
        let zip = printable_path(&zip);
        return Err(Error::usage(format!("--zip would replace {zip}; choose another --out")));
    }
    Ok(out.remove(&name(out))?)
}

/// Writes the zip. No input in it is larger than `limit`.
pub(super) fn pack<'a>(
    out: &OutFolder,
    answered: impl Iterator<Item = &'a PlannedTest>,
    roots: &[Root],
    limit: u64,
) -> Result<(), Error> {
    // Importers want what is inside a set's folder, and not the folder.
    let top = if let [root] = roots { root.mirror_folder() } else { None };
    let top = top.unwrap_or(Path::new(""));
    let staged = out.stage_with(&name(out), |file| {
        let mut zip = ZipWriter::new(BufWriter::new(file)).set_auto_large_file();
        let mut names = HashSet::new();
        let mut add = |path: &Path, bytes: &[u8]| {
            let name = printable_path(path.strip_prefix(top).unwrap_or(path));
            if !names.insert(name.clone()) {
                return Err(io::Error::other(format!("two of its files would be called {name}")));
            }
            zip.start_file(name, SimpleFileOptions::default().unix_permissions(0o644))?;
            zip.write_all(bytes)
        };
        for PlannedTest { test, answer, .. } in answered {
            let input = test.input.read(limit);
            let input = input.map_err(|why| io::Error::other(format!("{}: {why}", test.name)))?;
            add(&test.mirror, &input)?;
            add(answer, &fs::read(out.path().join(answer))?)?;
        }
        zip.finish()?.flush()
    })?;
    Ok(out.publish(&[staged])?)
}
