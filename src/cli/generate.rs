//! `solverd generate`: a seeded input on standard output, and a warning if it breaks the statement.

use std::fmt::Write;
use std::process::ExitCode;

use super::arguments::built_in;
use super::{Exit, Global, UsageError, print, say};
use crate::problems::{self, Problem, Recipe};

#[derive(clap::Args)]
#[command(after_help = shapes_help())]
pub(super) struct Args {
    /// The problem
    #[arg(value_name = "NAME", value_parser = built_in)]
    problem: &'static dyn Problem,
    /// The same seed gives the same bytes on every platform
    #[arg(long, value_name = "S")]
    seed: u64,
    /// The number of keys, employees or clubs [default: the statement's largest]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// One of the problem's shapes [default: its first]
    #[arg(long)]
    shape: Option<String>,
    /// For keys: the number of cases [default: 1]
    #[arg(long, value_name = "COUNT")]
    cases: Option<usize>,
    /// For bincoin: the number of records [default: 100]
    #[arg(long, value_name = "COUNT")]
    k: Option<usize>,
    /// For clubs: the number of prerequisites in all [default: what the shape has]
    #[arg(long, value_name = "COUNT")]
    edges: Option<usize>,
}

pub(super) fn run(_global: &Global, args: Args) -> anyhow::Result<ExitCode> {
    let second = second_dimension(&args)?;
    let Args { problem, seed, size, shape, .. } = args;
    let shape = find_shape(problem, shape.as_deref())?;
    let input = problem.generate(Recipe { seed, shape, size, second }).map_err(UsageError)?;
    if let Err(breach) = problem.validate(&input) {
        say(&format!("warning: this input is beyond the statement: {}\n", breach.message()));
    }
    print(&input)?;
    Ok(Exit::Success.into())
}

/// The value of the one flag among `--cases`, `--k` and `--edges` that the problem takes.
fn second_dimension(args: &Args) -> Result<Option<usize>, UsageError> {
    let (problem, own) = (args.problem.name(), args.problem.second_dimension());
    let flags = [("cases", args.cases), ("k", args.k), ("edges", args.edges)];
    match flags.iter().find(|(flag, value)| *flag != own && value.is_some()) {
        Some((other, _)) => Err(UsageError(format!("{problem} takes --{own}, and not --{other}"))),
        None => Ok(flags.iter().find_map(|&(_, value)| value)),
    }
}

/// The shape that is called `wanted`, or else the default.
fn find_shape(problem: &dyn Problem, wanted: Option<&str>) -> Result<&'static str, UsageError> {
    let names: Vec<_> = problem.shapes().iter().map(|&(name, _)| name).collect();
    let found = names.iter().find(|name| wanted.is_none_or(|w| w.eq_ignore_ascii_case(name)));
    found.copied().ok_or_else(|| {
        let (problem, wanted) = (problem.name(), wanted.unwrap_or_default());
        UsageError(format!("{problem} has no shape {wanted:?}; it has {}", names.join(", ")))
    })
}

fn shapes_help() -> String {
    let mut help = String::new();
    for problem in problems::all() {
        let _ = writeln!(help, "Shapes of {}:", problem.name());
        for (name, description) in problem.shapes() {
            let _ = writeln!(help, "  {name:<12} {description}");
        }
    }
    help
}
