//! `solverd merge`: joins the shards of `batch`, `judge` or `verify` into one report.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use super::{Global, UsageError, batch, judgement};
use crate::config::Config;
use crate::report::set::{self, SetReport};
use crate::report::{OutFolder, judge};
use crate::text::{printable, printable_path};

/// How the files of the shards of `batch`, and of `judge` or `verify`, begin.
const OF_BATCH: &str = "report-";
const OF_JUDGE: &str = "judge-";

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shards' output folders, or their report-K-of-N.json or judge-K-of-N.json [default: DIR]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the merged report [default: solverd-out, or solverd-judged for judgements]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the report as JSON instead of a summary
    #[arg(long)]
    json: bool,
}

/// The name and the content of a shard's file.
type ShardFile = (PathBuf, Vec<u8>);

pub(super) fn run(global: &Global, mut args: Args) -> anyhow::Result<ExitCode> {
    let config = global.config()?;
    if args.paths.is_empty() {
        let defaults = [batch::DEFAULT_OUT, judgement::DEFAULT_OUT].map(PathBuf::from);
        let with_shards =
            defaults.iter().find(|folder| folder.is_dir() && shard_files(folder).is_ok());
        args.paths
            .push(args.out.clone().or(with_shards.cloned()).unwrap_or(batch::DEFAULT_OUT.into()));
    }
    let mut files = Vec::new();
    for path in &args.paths {
        for file in shard_files(path).map_err(|error| unusable(path, &error.to_string()))? {
            let json = fs::read(&file).map_err(|error| unusable(&file, &error.to_string()))?;
            files.push((file, json));
        }
    }
    if files.iter().all(is_judgement) {
        merge_judgements(&config, files, args)
    } else {
        merge_reports(&config, files, args)
    }
}

fn merge_reports(config: &Config, files: Vec<ShardFile>, args: Args) -> anyhow::Result<ExitCode> {
    let out = args.out.unwrap_or(batch::DEFAULT_OUT.into());
    let paths: Vec<_> = files.iter().map(|(path, _)| path.clone()).collect();
    let mut shards = parse(files, SetReport::from_json)?;
    shards.iter_mut().zip(&paths).for_each(|((_, shard), path)| shard.move_links(path, &out));
    let report = set::merge(shards)?;
    let page = set::write(&OutFolder::open(&out, None, config.work.sync)?, &report)?;
    batch::present(&report, &page, args.json)
}

fn merge_judgements(
    config: &Config,
    files: Vec<ShardFile>,
    args: Args,
) -> anyhow::Result<ExitCode> {
    let shards =
        parse(files, |json| serde_json::from_slice(json).map_err(|error| error.to_string()))?;
    let whole = judge::merge(shards)?;
    let out = args.out.unwrap_or(judgement::DEFAULT_OUT.into());
    let page = judge::write(
        &OutFolder::open(&out, None, config.work.sync)?,
        &whole,
        config.judge.feedback,
    )?;
    judgement::present(&whole, &page, args.json)
}

fn parse<T>(
    files: Vec<ShardFile>,
    parse: impl Fn(&[u8]) -> Result<T, String>,
) -> Result<Vec<(String, T)>, UsageError> {
    let named = |(file, json): ShardFile| {
        Ok((printable_path(&file), parse(&json).map_err(|why| unusable(&file, &why))?))
    };
    files.into_iter().map(named).collect()
}

fn is_judgement((_, json): &ShardFile) -> bool {
    #[derive(serde::Deserialize)]
    struct Keys {
        solutions: Option<serde::de::IgnoredAny>,
    }
    serde_json::from_slice::<Keys>(json).is_ok_and(|keys| keys.solutions.is_some())
}

/// The file at `path`, or the shards' files in the folder there.
fn shard_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let has_start = name.starts_with(OF_BATCH) || name.starts_with(OF_JUDGE);
        if has_start && name.contains("-of-") && name.ends_with(".json") {
            files.push(path.join(name));
        }
    }
    if files.is_empty() {
        return Err(io::Error::other(
            "it holds no report-K-of-N.json or judge-K-of-N.json from a `--shard`",
        ));
    }
    files.sort();
    Ok(files)
}

fn unusable(path: &Path, reason: &str) -> UsageError {
    UsageError(format!("cannot merge {}: {}", printable_path(path), printable(reason.as_bytes())))
}
