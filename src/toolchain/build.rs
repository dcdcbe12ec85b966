//! Compiles a program in the sandbox, unless the cache has it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::compiler::Tools;
use super::executable::{Executable, Home, with_own_name};
use super::header::{self, Header};
use super::recognise::Prepared;
use super::{BuildError, Program, Toolchain, cpp, tool};
use crate::sandbox::{Ending, Finished, Scratch, Streams};
use crate::sys::durable;
use crate::text::excerpt;

/// The one file of a cached entry whose program the compiler rejected.
const ERRORS: &str = ".solverd-errors";
const ERROR_LINES: usize = 20;
const ERROR_CHARACTERS: usize = 2000;

/// What a compiler says when the machine, and not the program, has failed it.
const PASSING_FAULTS: [&str; 4] =
    ["Killed", "No space left", "Resource temporarily unavailable", "Cannot allocate memory"];

/// What a compiler has made of a program.
enum Compiled {
    Built(Scratch),
    /// It found these errors, and would find them again.
    Errors(String),
}

impl Toolchain {
    pub(crate) fn build(&self, program: &Program) -> Result<Executable, BuildError> {
        let prepared = self.prepare(program)?;
        let tools = self.tools_for(&prepared)?;
        let id = identify(&prepared, &tools, self.is_confining());
        let home = match self.cache.get(id) {
            Some(entry) => Home::Cached(entry),
            None => self.keep(id, self.compile(&prepared, &tools).map_err(blame_odd_names)?)?,
        };
        let file_name = program.path.file_name().filter(|_| !program.path.is_dir());
        if let Some(errors) = cached_errors(home.path()) {
            let errors = with_own_name(&errors, &prepared.layout, file_name.map(Path::new));
            return Err(BuildError::Rejected(errors));
        }
        if prepared.is_scripted && program.path.is_dir() && !home.path().join("run").is_file() {
            return Err(BuildError::Rejected(
                "its `build` script left no file called `run`".into(),
            ));
        }
        Ok(Executable {
            id,
            runner: self.first_word(&prepared.language.run)?,
            search_path: tools.search_path(),
            folders: Default::default(),
            access: self.access(&[&tools.readable[..], &[home.path().to_owned()]].concat()),
            file_name: file_name.map(OsString::from),
            is_alone: file_name.is_some() && program.extra.is_empty(),
            language: prepared.language,
            layout: prepared.layout,
            home,
        })
    }

    /// Announces what `workers` are about to build, so that a header is precompiled only if it pays.
    pub(crate) fn expect<'a>(&self, programs: impl Iterator<Item = &'a Program>, workers: usize) {
        let mut by_language = HashMap::new();
        for prepared in programs.filter_map(|program| self.as_user_of_header(program)) {
            let Ok(tools) = self.tools_for(&prepared) else { continue };
            let id = identify(&prepared, &tools, self.is_confining());
            if self.cache.get(id).is_none() {
                let builds = by_language.entry(prepared.language.name.clone());
                builds.or_insert((prepared.language, tools, HashSet::new())).2.insert(id);
            }
        }
        for (language, tools, ids) in by_language.values() {
            Header::of(self, language, tools).expect(ids.len(), workers);
        }
    }

    /// Whether a precompiled header would shorten the build of `program`.
    pub(crate) fn can_use_header(&self, program: &Program) -> bool {
        self.as_user_of_header(program).is_some()
    }

    fn as_user_of_header(&self, program: &Program) -> Option<Prepared> {
        // The language is asked first, since that seldom needs the files to be read.
        let name = self.language_of(program)?;
        self.languages.iter().find(|it| it.name == name && cpp::has_plain_cpp_compiler(it))?;
        self.prepare(program).ok().filter(cpp::can_use_precompiled_header)
    }

    /// A quicker way counts only if it succeeds, so every error is that of the plain command.
    fn compile(&self, prepared: &Prepared, tools: &Tools) -> Result<Compiled, BuildError> {
        let header = cpp::can_use_precompiled_header(prepared)
            .then(|| Header::of(self, &prepared.language, tools).get())
            .flatten();
        let quickly = match &header {
            Some(header) => {
                let mut tools = tools.clone();
                tools.readable.push(header.path.clone());
                Some(self.run_compiler(prepared, &tools, &header::flags(header)))
            }
            // Half of such a build goes on functions that are never called, which this leaves out.
            None => cpp::is_lone_testlib_program(prepared)
                .then(|| self.run_compiler(prepared, tools, &["-fwhole-program".into()])),
        };
        if let Some(Ok(built @ Compiled::Built(_))) = quickly {
            return Ok(built);
        }
        let compiled = self.run_compiler(prepared, tools, &[])?;
        // Only the header can have been at fault then.
        if let (Some(header), Compiled::Built(_)) = (header, &compiled) {
            header.discard();
        }
        Ok(compiled)
    }

    /// A failure that another try might not repeat is an `Err`, and so stays out of the cache.
    fn run_compiler(
        &self,
        prepared: &Prepared,
        tools: &Tools,
        flags: &[OsString],
    ) -> Result<Compiled, BuildError> {
        let Prepared { language, files, layout, .. } = prepared;
        let scratch = Scratch::new()?;
        files.write_to(&scratch)?;
        if language.compile.is_empty() {
            return Ok(Compiled::Built(scratch));
        }
        let command = self.compiler_command(language, layout, tools, flags)?;
        let limits = command.limits;
        let finished = self.launcher.run(&command, &scratch, Streams::default())?;
        match (finished.ending, finished.ending.failure(limits)) {
            (_, None) if apparent_size(scratch.path()) > limits.disk() => {
                let most = ByteSize(limits.disk());
                Err(BuildError::Rejected(format!("what it builds is larger than {most}")))
            }
            (_, None) => Ok(Compiled::Built(scratch)),
            (Ending::Exit(_), Some((_, what))) => {
                let said = first_errors(&finished, &what);
                match PASSING_FAULTS.iter().any(|fault| said.contains(fault)) {
                    true => Err(BuildError::Rejected(said)),
                    false => Ok(Compiled::Errors(said)),
                }
            }
            (_, Some((_, what))) => Err(BuildError::Rejected(format!("the compiler {what}"))),
        }
    }

    /// Caches the built program, or the compiler's errors. A missing or full cache costs only time.
    fn keep(&self, id: blake3::Hash, compiled: Compiled) -> io::Result<Home> {
        let scratch = match compiled {
            Compiled::Built(scratch) => scratch,
            Compiled::Errors(said) => {
                let scratch = Scratch::new()?;
                scratch.write(ERRORS, said.as_bytes())?;
                scratch
            }
        };
        Ok(match self.cache.put(id, |folder| copy_out(&scratch, folder)) {
            Ok(entry) => Home::Cached(entry),
            Err(_) => Home::Temporary(scratch),
        })
    }
}

fn identify(prepared: &Prepared, tools: &Tools, is_confined: bool) -> blake3::Hash {
    let Prepared { language, files, layout, .. } = prepared;
    let facts = serde_json::json!({
        "compile": language.compile,
        "run": language.run,
        "env": language.row.env,
        // An unconfined compiler could have included anything.
        "is_confined": is_confined,
        "source": layout.source.to_string_lossy(),
        "class": layout.class,
        "tools": tools.identity(),
        "files": language.named_files().map(tool::identity).collect::<Vec<_>>(),
    });
    let mut hasher = blake3::Hasher::new();
    files.hash_into(hasher.update(facts.to_string().as_bytes()));
    hasher.finalize()
}

/// Names that no folder or command can hold are the program's fault, and must not stop a class.
pub(crate) fn blame_odd_names(error: BuildError) -> BuildError {
    use io::ErrorKind::*;
    let odd = [
        InvalidFilename,
        InvalidInput,
        ArgumentListTooLong,
        IsADirectory,
        NotADirectory,
        AlreadyExists,
    ];
    match error {
        BuildError::Machine(error) if odd.contains(&error.kind()) => {
            BuildError::Rejected(format!("its files cannot be laid out by their names: {error}"))
        }
        other => other,
    }
}

/// The sandbox counts blocks, but a copy fills the holes of sparse files.
fn apparent_size(folder: &Path) -> u64 {
    let files = WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata());
    files.map(|file| file.len()).sum()
}

/// A build script may have left a link of that name, which must not be followed.
fn cached_errors(folder: &Path) -> Option<String> {
    let path = folder.join(ERRORS);
    path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    Some(excerpt(&fs::read(path).ok()?, ERROR_LINES, ERROR_CHARACTERS))
}

/// Some compilers report on standard output.
fn first_errors(finished: &Finished, how_it_ended: &str) -> String {
    let said = [&finished.stderr_start[..], &finished.stdout[..finished.stdout.len().min(1 << 16)]]
        .concat();
    match said.trim_ascii() {
        [] => format!("the compiler {how_it_ended}"),
        said => excerpt(said, ERROR_LINES, ERROR_CHARACTERS),
    }
}

/// Copies the regular files, but not the hidden folders in which compilers keep their own caches.
fn copy_out(built: &Scratch, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(built.path()).min_depth(1) {
        let entry = entry?;
        let name = entry.path().strip_prefix(built.path()).map_err(io::Error::other)?;
        let folder = name.parent().unwrap_or(name);
        if folder.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        fs::create_dir_all(to.join(folder))?;
        if entry.file_type().is_symlink() {
            // Whoever follows it is in the sandbox.
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, to.join(name))?;
        } else if entry.file_type().is_file() {
            let mut copy =
                File::options().write(true).create_new(true).mode(0o700).open(to.join(name))?;
            io::copy(&mut built.open(name)?, &mut copy)?;
            // After a power cut, an empty program would give wrong verdicts.
            copy.sync_data()?;
            durable::close(copy)?;
        }
    }
    Ok(())
}
