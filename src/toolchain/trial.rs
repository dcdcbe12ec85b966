//! Shows that a language works here, by building and running its smallest program.

use std::path::PathBuf;
use std::time::Duration;

use super::{BuildError, Language, Program, Toolchain};
use crate::sandbox::{Limits, Scratch, Streams};

const LIMITS: Limits =
    Limits { time: Duration::from_secs(30), cpu_time: None, memory: 256 << 20, output: 1 << 20 };

impl Toolchain {
    /// Returns the paths of the language's tools. One from the config alone is only looked for.
    pub(crate) fn try_out(&self, language: &Language) -> Result<Vec<PathBuf>, BuildError> {
        let mut tools: Vec<_> =
            self.tools_of(language)?.iter().map(|tool| tool.path.clone()).collect();
        tools.dedup();
        if language.row.smallest.is_empty() {
            return Ok(tools);
        }
        let scratch = Scratch::new()?;
        scratch.write("trial", language.row.smallest.as_bytes())?;
        let (path, name) = (scratch.path().join("trial"), Some(language.name.clone()));
        let built = self.build(&Program { path, language: name, ..Program::default() })?;
        let finished = self.launcher.run(&built.command(LIMITS), &scratch, Streams::default())?;
        match finished.ending.failure(LIMITS) {
            None => Ok(tools),
            Some((_, how)) => {
                let lines =
                    [vec![format!("an empty program {how}")], finished.last_words()].concat();
                Err(BuildError::Rejected(lines.join("\n")))
            }
        }
    }
}
