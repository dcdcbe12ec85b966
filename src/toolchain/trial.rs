//! Shows that a language works here, by building and running its smallest program.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::compiler::Tools;
use super::{BuildError, BuildOptions, Compilers, Language, Program, Toolchain};
use crate::sandbox::{Limits, Scratch, Streams};

const LIMITS: Limits =
    Limits { time: Duration::from_secs(30), cpu_time: None, memory: 256 << 20, output: 1 << 20 };

/// For this long, a compiler that has built the smallest program is taken to work.
const TRUSTED_FOR: Duration = Duration::from_secs(60);

impl Toolchain {
    /// Fails if the compiler rejects even the smallest program, as one that is half installed does.
    /// Its errors then say nothing about anybody's solution. `compilers` chose `language`'s commands.
    pub(super) fn require_working_compiler(
        &self,
        language: &Language,
        compilers: &Compilers,
        tools: &Tools,
    ) -> Result<(), BuildError> {
        let has_worked = self.tried.lock().get(&language.compile).copied();
        // A config's own command may need more than the smallest program has.
        let can_be_tried = !language.is_configured && !language.row.smallest.is_empty();
        if !can_be_tried || has_worked.is_some_and(|then| then.elapsed() < TRUSTED_FOR) {
            return Ok(());
        }
        let scratch = Scratch::new()?;
        let built =
            self.compile(&self.prepare(&smallest(language, compilers.clone(), &scratch)?)?, tools);
        if let Err(BuildError::Rejected(errors)) = built {
            let name = &language.name;
            let why = format!("the compiler for {name} fails even on an empty program\n{errors}");
            return Err(io::Error::other(why).into());
        }
        built?;
        self.tried.lock().insert(language.compile.clone(), Instant::now());
        Ok(())
    }

    /// Returns the paths of the language's tools. One from the config alone is only looked for.
    pub(crate) fn try_out(&self, language: &Language) -> Result<Vec<PathBuf>, BuildError> {
        let mut tools: Vec<_> =
            self.tools_of(language)?.iter().map(|tool| tool.path.clone()).collect();
        tools.dedup();
        if language.row.smallest.is_empty() {
            return Ok(tools);
        }
        let scratch = Scratch::new()?;
        let built = self.build(&smallest(language, Compilers::default(), &scratch)?)?;
        let finished = self.launcher.run(&built.command(LIMITS), &scratch, Streams::default())?;
        match finished.ending.failure(LIMITS) {
            None => Ok(tools),
            Some((_, how)) => {
                let lines =
                    [vec![format!("an empty program {how}")], finished.stderr_tail()].concat();
                Err(BuildError::Rejected(lines.join("\n")))
            }
        }
    }
}

fn smallest(language: &Language, compilers: Compilers, scratch: &Scratch) -> io::Result<Program> {
    scratch.write("trial", language.row.smallest.as_bytes())?;
    let (path, language) = (scratch.path().join("trial"), Some(language.name.clone()));
    Ok(Program {
        options: BuildOptions { language, compilers, ..BuildOptions::default() },
        ..Program::at(path)
    })
}
