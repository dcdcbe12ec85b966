//! Turns what an errand names into programs, tests and a jury on the worker.
//!
//! A file is fetched once and then kept in the cache. Its hash is checked at each use.

use std::io;
use std::path::{Component, Path};
use std::sync::{Arc, Mutex};

use super::jury::{Jury, LARGEST_TEST};
use super::made::cached;
use super::remote::{SentChecker, SentFile, SentJury, SentJuryProgram, SentProgram, SentTest};
use crate::package::{Checker, Data, JuryProgram, Package, Test};
use crate::problems;
use crate::protocol::Tokens;
use crate::sandbox::Scratch;
use crate::sync::NamedLocks;
use crate::text::quote;
use crate::toolchain::{BuildError, Program, Toolchain, blame_odd_names, unpack};

/// Gets a file from the sender.
pub(crate) type Fetch<'a> = &'a dyn Fn(&SentFile) -> io::Result<Vec<u8>>;

/// What it lays out on disk lasts as long as it does.
pub(super) struct Unpacker<'a> {
    toolchain: &'a Arc<Toolchain>,
    locks: &'a NamedLocks,
    fetch: Fetch<'a>,
    folders: Vec<Scratch>,
}

impl<'a> Unpacker<'a> {
    pub(super) fn new(
        toolchain: &'a Arc<Toolchain>,
        locks: &'a NamedLocks,
        fetch: Fetch<'a>,
    ) -> Self {
        Self { toolchain, locks, fetch, folders: Vec::new() }
    }

    pub(super) fn bytes(&self, file: &SentFile) -> io::Result<Vec<u8>> {
        if file.size > LARGEST_TEST {
            return Err(io::Error::other("a file of the errand is too large"));
        }
        let fetch = || Ok(Some((self.fetch)(file)?).filter(|it| file.has_content(it)).ok_or(()));
        let key = serde_json::json!(["sent", file.hash]);
        let kept =
            self.locks.with(&key.to_string(), || cached(&self.toolchain.cache, &key, false, fetch));
        kept?.map_err(|()| io::Error::other("a file of the errand does not have its hash"))
    }

    pub(super) fn program(&mut self, sent: &SentProgram) -> Result<Program, BuildError> {
        let bundle = self.bytes(&sent.bundle)?;
        let program = Program::unbundle(&bundle, self.folder()?);
        let program = program.map_err(|error| blame_odd_names(error.into()))?;
        let SentProgram { language, entry, keeps_code_page, .. } = sent.clone();
        Ok(Program { language, entry, keeps_code_page, ..program })
    }

    pub(super) fn jury_program(&mut self, sent: &SentJuryProgram) -> io::Result<JuryProgram> {
        let source = self.program(&sent.program).map_err(io::Error::other)?;
        Ok(JuryProgram::new(sent.program.name.clone(), source, sent.protocol))
    }

    pub(super) fn test(&mut self, sent: &SentTest, name: &str) -> io::Result<Test> {
        let data = |file| Ok::<_, io::Error>(Data::Bytes(self.bytes(file)?.into()));
        let answer = sent.answer.as_ref().map(data).transpose()?;
        let mut test = Test::new(name, name.to_owned(), data(&sent.input)?, answer);
        if let Some(files) = &sent.files {
            let (archive, folder) = (self.bytes(files)?, self.folder()?);
            unpack(&archive, folder)?;
            test.files = Some(folder.path().to_owned());
        }
        let (checker_args, args) = (sent.checker_args.clone(), sent.args.clone());
        Ok(Test {
            is_loose: sent.is_loose,
            tokens: sent.tokens.clone(),
            checker_args,
            args,
            ..test
        })
    }

    /// A jury that has only the limits, for the programs that need no checker.
    pub(super) fn bare_jury(&self, sent: &SentJury) -> Jury {
        let mut package = Package::loose("", Vec::new(), Checker::Tokens(Tokens::default()));
        let limits = &mut package.limits;
        limits.memory_bytes = Some(sent.memory_bytes);
        limits.output_bytes = Some(sent.output_bytes);
        limits.checker_time = Some(sent.checker_time);
        limits.checker_memory_bytes = Some(sent.checker_memory_bytes);
        Jury::new(Arc::clone(self.toolchain), package)
    }

    pub(super) fn jury(&mut self, sent: &SentJury) -> Result<Jury, BuildError> {
        let mut jury = self.bare_jury(sent);
        let package = &mut jury.package;
        match &sent.checker {
            SentChecker::Senders => jury.unchecked = Some(Mutex::default()),
            SentChecker::Tokens(tokens) => package.checker = Checker::Tokens(tokens.clone()),
            SentChecker::Program(it) => package.checker = Checker::Program(self.jury_program(it)?),
            SentChecker::BuiltIn(name) => {
                let unknown = || format!("{} is not built in here", quote(name.as_bytes()));
                let problem =
                    problems::find(name).ok_or_else(|| BuildError::NotInstalled(unknown()));
                package.checker = Checker::BuiltIn(problem?);
            }
        }
        let mut program =
            |sent: &Option<_>| sent.as_ref().map(|it| self.jury_program(it)).transpose();
        (package.interactor, package.grader) = (program(&sent.interactor)?, program(&sent.grader)?);
        (package.passes, package.full_points) = (sent.passes, sent.full_points);
        package.input_file = plain_name(&sent.input_file)?;
        package.output_file = plain_name(&sent.output_file)?;
        Ok(jury)
    }

    fn folder(&mut self) -> io::Result<&Scratch> {
        self.folders.push(Scratch::new()?);
        Ok(&self.folders[self.folders.len() - 1])
    }
}

/// Refuses the name of a solution's file that could lead out of its folder.
fn plain_name(name: &Option<String>) -> io::Result<Option<String>> {
    let mut parts = name.iter().flat_map(|name| Path::new(name).components());
    match parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        true => Ok(name.clone()),
        false => Err(io::Error::other("the errand names a file outside the solution's folder")),
    }
}
