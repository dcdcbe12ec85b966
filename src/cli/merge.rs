//! `solverd merge`: joins the reports of `batch --shard` into one.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use super::batch::{DEFAULT_OUT, classify, present};
use super::{Global, UsageError};
use crate::batch::OutFolder;
use crate::report::set::{self, Report};
use crate::text::{printable, printable_path};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shards' output folders, or their report-K-of-N.json files [default: DIR]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the merged report
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Print the report as JSON instead of a summary
    #[arg(long)]
    json: bool,
}

pub(super) fn run(global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let config = global.config()?;
    let paths = if args.paths.is_empty() { std::slice::from_ref(&args.out) } else { &args.paths };
    let mut reports = Vec::new();
    for path in paths {
        for file in report_files(path).map_err(|error| unusable(path, &error.to_string()))? {
            let json = fs::read(&file).map_err(|error| unusable(&file, &error.to_string()))?;
            let report = Report::from_json(&json).map_err(|reason| unusable(&file, &reason))?;
            reports.push((printable_path(&file), report));
        }
    }
    let report = set::merge(reports).map_err(UsageError)?;
    let out = OutFolder::open(&args.out, None, config.work.sync).map_err(classify)?;
    let page = out.write_report(&report).map_err(classify)?;
    present(&report, &page, args.json)
}

/// The file at `path`, or the shards' reports in the folder there.
fn report_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.starts_with("report-") && name.contains("-of-") && name.ends_with(".json") {
            files.push(path.join(name));
        }
    }
    if files.is_empty() {
        return Err(io::Error::other("it holds no report-K-of-N.json from `batch --shard`"));
    }
    files.sort();
    Ok(files)
}

fn unusable(path: &Path, reason: &str) -> UsageError {
    UsageError(format!("cannot merge {}: {}", printable_path(path), printable(reason.as_bytes())))
}
