//! The flags that say how a test set is read, for every command that takes one.

use crate::cli::UsageError;
use crate::config::parse_size;
use crate::testset::{NamesEncoding, Options, Pattern, Patterns};

#[derive(clap::Args)]
pub(in crate::cli) struct SetArgs {
    /// How the inputs are named, such as 'in/*.txt' [default: inferred from the set]
    #[arg(long, value_name = "PATTERN")]
    inputs: Option<Pattern>,
    /// How their answers are named, such as 'out/*.txt'; each * stands for what it did in --inputs
    #[arg(long, value_name = "PATTERN", requires = "inputs")]
    answers: Option<Pattern>,
    /// The encoding of the names in an archive, such as cp866 or gbk [default: detected]
    #[arg(long, value_name = "NAME")]
    names_encoding: Option<NamesEncoding>,
    /// The most that archives may be unpacked to in the temporary folder [default: 8 GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    unpack_limit: Option<u64>,
}

impl SetArgs {
    pub(in crate::cli) fn options(self) -> Result<Options, UsageError> {
        let patterns = match (self.inputs, self.answers) {
            (Some(inputs), Some(answers)) if inputs.stars() != answers.stars() => {
                return Err(UsageError(format!(
                    "--inputs '{inputs}' and --answers '{answers}' need the same number of stars"
                )));
            }
            (Some(inputs), Some(answers)) => Patterns::Both(inputs, answers),
            (Some(inputs), None) => Patterns::Inputs(inputs),
            (None, _) => Patterns::Inferred,
        };
        let unpack_limit = self.unpack_limit.unwrap_or(Options::default().unpack_limit);
        Ok(Options { patterns, names_encoding: self.names_encoding, unpack_limit })
    }
}
