//! Compiles a program in the sandbox, unless the cache has it.
//!
//! Only what was built is cached. A compiler's errors may come from the machine, as when a header
//! is not installed yet, and must not outlive their cause.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::cache::{Entry, Key, can_execute_in};
use super::compiler::Tools;
use super::configured::InPlace;
use super::executable::{Built, Executable, Home, Kind, Storage, with_own_name};
use super::files::copy_out;
use super::library::{Library, Precompiled};
use super::listing::list;
use super::recognise::{Prepared, SCRIPTED};
use super::{BuildError, Program, Toolchain, cpp, tool};
use crate::fault::retry_alone;
use crate::sandbox::{Ending, Finished, Scratch, Streams};
use crate::text::excerpt;

const ERROR_LINES: usize = 20;
const ERROR_CHARACTERS: usize = 2000;

/// Many judges supply this header themselves, so their packages lack it.
const TESTLIB: &str = "testlib.h";
const TESTLIB_HELP: &str = "\nhelp: get testlib.h from github.com/MikeMirzayanov/testlib, and either put \
                            it beside this source or name its folder in `[judge] include`";

impl Toolchain {
    /// A configured command is not compiled, and needs neither the cache nor the sandbox here.
    pub(crate) fn build(&self, program: &Program) -> Result<Executable, BuildError> {
        let kind = match &program.command {
            Some(command) => Kind::InPlace(InPlace::new(command, || self.secrets())?.into()),
            None => Kind::Built(retry_alone(|| self.build_once(program))?.into()),
        };
        Ok(Executable { kind, folders: Default::default() })
    }

    /// Does `work`, which runs `programs`. Any whose files are gone or damaged is built again
    /// first, and if that happens to one during the work, the work does not count.
    pub(crate) fn with_intact<T>(
        &self,
        programs: &[&Executable],
        work: impl Fn() -> io::Result<T>,
    ) -> io::Result<T> {
        retry_alone(|| {
            let homes =
                programs.iter().filter_map(|program| Some(self.intact_home(program.built()?)));
            let homes = homes.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)?;
            let result = work();
            if homes.iter().all(|home| home.storage.is_intact()) {
                result
            } else {
                Err(io::Error::other("a compiled program was changed or deleted while it ran"))
            }
        })
    }

    fn intact_home(&self, program: &Built) -> Result<Arc<Home>, BuildError> {
        let mut home = program.home.lock();
        if !home.storage.is_intact() {
            // What has deleted it from the cache may well do so again.
            let (built, tools) = (self.compile(&program.source, &program.tools)?, &program.tools);
            let storage = if can_execute_in(built.path()) {
                keep_apart(&built)?
            } else {
                self.keep(program.id, &built)?
            };
            *home = self.home(storage, tools);
        }
        Ok(Arc::clone(&home))
    }

    fn build_once(&self, program: &Program) -> Result<Built, BuildError> {
        let source = self.prepare(program)?;
        let tools = self.tools_for(&source)?;
        let id = identify(&source, &tools, self.is_confining());
        let file_name = program.path.file_name().filter(|_| !program.path.is_dir());
        // Where other code is linked, the source that is started need not be the program's own.
        let is_alone = file_name.is_some() && program.is_bare();
        let file_name = file_name.filter(|_| program.linked.is_empty());
        let home = match self.find_or_compile(id, &source, &tools) {
            Err(BuildError::Rejected(errors)) => {
                self.require_working_compiler(
                    &source.language,
                    &program.options.compilers,
                    &tools,
                )?;
                let mut errors = with_own_name(&errors, &source.layout, file_name.map(Path::new));
                if source.files.mention(TESTLIB) && !source.files.has(TESTLIB) {
                    errors += TESTLIB_HELP;
                }
                return Err(BuildError::Rejected(errors));
            }
            home => home?,
        };
        if source.language.name == SCRIPTED && !home.storage.path().join("run").is_file() {
            let why = "its `build` script left no file called `run`";
            return Err(BuildError::Rejected(why.into()));
        }
        Ok(Built {
            id,
            runner: self.first_word(&source.language.run)?,
            search_path: tools.search_path(),
            file_name: file_name.map(OsString::from),
            is_alone,
            home: home.into(),
            source,
            tools,
        })
    }

    fn find_or_compile(
        &self,
        id: blake3::Hash,
        source: &Prepared,
        tools: &Tools,
    ) -> Result<Arc<Home>, BuildError> {
        let storage = match self.cache.get(Key::of_build(id)) {
            Some(entry) => Storage::Cached(entry),
            None => self.keep(id, &self.compile(source, tools).map_err(blame_odd_names)?)?,
        };
        Ok(self.home(storage, tools))
    }

    fn home(&self, storage: Storage, tools: &Tools) -> Arc<Home> {
        let access = self.access(&[&tools.readable[..], &[storage.path().to_owned()]].concat());
        Arc::new(Home { storage, access })
    }

    /// Announces what `workers` are about to build, so that a header is precompiled only if it pays.
    pub(crate) fn expect<'a>(&self, programs: impl Iterator<Item = &'a Program>, workers: usize) {
        let mut by_language = HashMap::new();
        for prepared in programs.filter_map(|program| self.as_user_of_header(program)) {
            let Ok(tools) = self.tools_for(&prepared) else { continue };
            let id = identify(&prepared, &tools, self.is_confining());
            if self.cache.get(Key::of_build(id)).is_none() {
                let builds = by_language.entry(prepared.language.compile.clone());
                builds.or_insert((prepared.language, tools, HashSet::new())).2.insert(id);
            }
        }
        for (language, tools, ids) in by_language.values() {
            Precompiled::of(Library::Cpp, self, language, tools).expect(ids.len(), workers);
        }
    }

    /// Whether a precompiled header would shorten the build of `program`.
    pub(crate) fn can_use_header(&self, program: &Program) -> bool {
        self.as_user_of_header(program).is_some()
    }

    fn as_user_of_header(&self, program: &Program) -> Option<Prepared> {
        // The language is asked first, since that seldom needs the files to be read.
        let name = self.language_of(program)?;
        self.languages
            .iter()
            .find(|known| known.name == name && cpp::has_plain_cpp_compiler(known))?;
        self.prepare(program).ok().filter(cpp::can_use_precompiled_header)
    }

    /// Returns the folder in which the compiler has worked.
    pub(super) fn compile(
        &self,
        prepared: &Prepared,
        tools: &Tools,
    ) -> Result<Scratch, BuildError> {
        let precompiled = Library::used_by(prepared).and_then(|library| {
            Some((library, Precompiled::of(library, self, &prepared.language, tools).get()?))
        });
        let Some((library, entry)) = precompiled else {
            return self.run_compiler(prepared, tools, None);
        };
        let built = self.run_compiler(prepared, tools, Some((library, &entry)));
        // Go's errors are the same without its cache. A header may itself be the cause of an error.
        let is_own_error = library == Library::Go && matches!(built, Err(BuildError::Rejected(_)));
        if (built.is_ok() || is_own_error) && entry.listing.is_unchanged() {
            return built;
        }
        let built = self.run_compiler(prepared, tools, None)?;
        // Only the library can have been at fault then.
        entry.discard();
        Ok(built)
    }

    fn run_compiler(
        &self,
        prepared: &Prepared,
        tools: &Tools,
        precompiled: Option<(Library, &Entry)>,
    ) -> Result<Scratch, BuildError> {
        let Prepared { language, files, layout, .. } = prepared;
        let scratch = Scratch::new()?;
        files.write_to(&scratch)?;
        if language.compile.is_empty() {
            return Ok(scratch);
        }
        let mut tools = tools.clone();
        let flags = precompiled.map(|(library, entry)| library.lend(entry, &scratch, &mut tools));
        let flags = flags.transpose()?.unwrap_or_default();
        let command = self.compiler_command(language, layout, &tools, &flags)?;
        let limits = command.limits;
        let finished = self.launcher.run(&command, &scratch, Streams::default())?;
        match finished.ending.failure(limits) {
            Some((_, how)) => Err(BuildError::Rejected(first_errors(&finished, &how))),
            None if apparent_size(scratch.path()) > limits.disk() => {
                let most = ByteSize(limits.disk());
                Err(BuildError::Rejected(format!("what it builds is larger than {most}")))
            }
            None => Ok(scratch),
        }
    }

    /// Caches what was `built`. A missing or full cache costs only time.
    fn keep(&self, id: blake3::Hash, built: &Scratch) -> io::Result<Storage> {
        let cached =
            self.cache.put(Key::of_build(id), |folder| copy_out(built, "".as_ref(), folder));
        cached.map(Storage::Cached).or_else(|_| keep_apart(built))
    }
}

/// Copies what was `built` to a new scratch folder. The copies may be executed, which a linker that
/// is denied `chmod` cannot arrange.
fn keep_apart(built: &Scratch) -> io::Result<Storage> {
    let scratch = Scratch::new()?;
    copy_out(built, "".as_ref(), scratch.path())?;
    list(scratch.path()).map(|listing| Storage::Temporary(scratch, listing))
}

fn identify(prepared: &Prepared, tools: &Tools, is_confined: bool) -> blake3::Hash {
    let Prepared { language, files, layout, .. } = prepared;
    let facts = serde_json::json!({
        "compile": language.compile,
        "run": language.run,
        "env": language.row.env,
        "converted_from": prepared.converted_from.map(|page| page.name()),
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

/// What a compiler said before it ended in the way that `how` tells. Some write on standard output.
fn first_errors(finished: &Finished, how: &str) -> String {
    let said = [&finished.stderr_start[..], &finished.stdout[..finished.stdout.len().min(1 << 16)]]
        .concat();
    let shown = excerpt(from_first_error(said.trim_ascii()), ERROR_LINES, ERROR_CHARACTERS);
    match finished.ending {
        _ if shown.is_empty() => format!("the compiler {how}"),
        Ending::Exit(_) => shown,
        _ => format!("the compiler {how}\n{shown}"),
    }
}

/// Drops the warnings before the first error, if they would leave no room to show it.
fn from_first_error(said: &[u8]) -> &[u8] {
    // Rust writes `error[E0432]: `.
    let first = ["error: ", "error["]
        .iter()
        .filter_map(|word| memchr::memmem::find(said, word.as_bytes()))
        .min();
    let Some(error) = first else { return said };
    let start = memchr::memrchr(b'\n', &said[..error]).map_or(0, |end| end + 1);
    let lines_before = memchr::memchr_iter(b'\n', &said[..start]).count();
    if lines_before < ERROR_LINES / 2 && start < ERROR_CHARACTERS / 2 {
        said
    } else {
        &said[start..]
    }
}
