//! Packs each answered test with its answer into a zip, as a judge's importer expects it.

use std::collections::HashSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::Error;
use super::judge::Judge;
use super::naming::Placed;
use crate::report::set::OutFolder;
use crate::text::printable_path;

pub(super) fn name(out: &OutFolder) -> PathBuf {
    out.own_name("upload", "zip")
}

/// Writes the zip, with `top` taken off the front of the names in it.
pub(super) fn pack(judge: &Judge, answered: &[&Placed], top: &Path) -> Result<(), Error> {
    let staged = judge.out.stage_with(&name(&judge.out), |file| {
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
        for Placed { test, answer, .. } in answered {
            let input = test.input.read(judge.options.limits.input_size);
            let input = input.map_err(|why| io::Error::other(format!("{}: {why}", test.name)))?;
            add(&test.mirror, &input)?;
            add(answer, &fs::read(judge.out.path().join(answer))?)?;
        }
        zip.finish()?.flush()
    })?;
    Ok(judge.out.publish(&[staged])?)
}
