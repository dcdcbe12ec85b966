//! Compiles a program in the sandbox, unless the cache has it.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::executable::{Executable, Home, with_own_name};
use super::recognise::Prepared;
use super::template::Template;
use super::{BuildError, Program, Tool, Toolchain, tool};
use crate::sandbox::{Command, Ending, Finished, Limits, Scratch, Streams};
use crate::sys::durable;
use crate::text::excerpt;

const COMPILER_MEMORY: u64 = 2 << 30;
const COMPILER_OUTPUT: u64 = 128 << 20;

/// The one file of a cached entry whose program the compiler rejected.
const ERRORS: &str = ".solverd-errors";
const ERROR_LINES: usize = 20;
const ERROR_CHARACTERS: usize = 2000;

/// What a compiler says when the machine, and not the program, has failed it.
const PASSING_FAULTS: [&str; 4] =
    ["Killed", "No space left", "Resource temporarily unavailable", "Cannot allocate memory"];

/// The tools of one program.
struct Tools {
    all: Vec<Arc<Tool>>,
    readable: Vec<PathBuf>,
}

impl Toolchain {
    pub(crate) fn build(&self, program: &Program) -> Result<Executable, BuildError> {
        let prepared = self.prepare(program)?;
        let tools = self.tools_for(&prepared)?;
        let id = identify(&prepared, &tools, self.is_confining());
        let home = match self.cache.get(id) {
            Some(entry) => Home::Cached(entry),
            None => self.keep(id, self.compile(&prepared, &tools).map_err(blame_odd_names)?),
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

    fn tools_for(&self, prepared: &Prepared) -> Result<Tools, BuildError> {
        let mut tools = Tools { all: Vec::new(), readable: Vec::new() };
        let mut add = |language| {
            tools.all.extend(self.tools_of(language)?);
            tools.readable.extend(language.readable());
            Ok::<_, BuildError>(())
        };
        if prepared.is_scripted {
            // Naming an interpreter must not give a script the right to read any folder it likes.
            self.tools_of(&prepared.language)?;
            self.languages.iter().for_each(|language| drop(add(language)));
        } else {
            add(&prepared.language)?;
        }
        tools.readable.extend(tools.all.iter().flat_map(|tool| tool.readable.iter().cloned()));
        Ok(tools)
    }

    /// The installed program that a command starts with, unless it starts with a placeholder.
    fn first_word(&self, words: &[String]) -> Result<Option<PathBuf>, BuildError> {
        let name = words.first().filter(|word| !word.contains('{'));
        name.map(|name| Ok(self.tool(name)?.path.clone())).transpose()
    }

    /// A folder with the built program, or with only the compiler's errors.
    fn compile(&self, prepared: &Prepared, tools: &Tools) -> Result<Scratch, BuildError> {
        let Prepared { language, files, layout, .. } = prepared;
        let scratch = Scratch::new()?;
        files.write_to(&scratch)?;
        if language.compile.is_empty() {
            return Ok(scratch);
        }
        let time = language.compile_time();
        let limits =
            Limits { time, cpu_time: None, memory: COMPILER_MEMORY, output: COMPILER_OUTPUT };
        let template = Template { layout, folder: ".".as_ref(), memory: limits.memory };
        let mut argv = template.argv(&language.compile);
        if let Some(compiler) = self.first_word(&language.compile)? {
            argv[0] = compiler.into();
        }
        let command = Command {
            env: template
                .env(language.row.env)
                .chain([("PATH".into(), tools.search_path())])
                .collect(),
            access: self.access(&tools.readable),
            may_not_start: language.is_as_handed_in(),
            ..Command::new(argv, limits)
        };
        let finished = self.launcher.run(&command, &scratch, Streams::default())?;
        match (finished.ending, finished.ending.failure(limits)) {
            (_, None) if apparent_size(scratch.path()) > limits.disk() => {
                let most = ByteSize(limits.disk());
                Err(BuildError::Rejected(format!("what it builds is larger than {most}")))
            }
            (_, None) => Ok(scratch),
            (Ending::Exit(_), Some((_, what))) => {
                let said = first_errors(&finished, &what);
                if PASSING_FAULTS.iter().any(|fault| said.contains(fault)) {
                    return Err(BuildError::Rejected(said));
                }
                let errors = Scratch::new()?;
                errors.write(ERRORS, said.as_bytes())?;
                Ok(errors)
            }
            // Another try may go better, so this is not cached.
            (_, Some((_, what))) => Err(BuildError::Rejected(format!("the compiler {what}"))),
        }
    }

    /// A cache that is missing or full costs only time.
    fn keep(&self, id: blake3::Hash, built: Scratch) -> Home {
        match self.cache.put(id, |folder| copy_out(&built, folder)) {
            Ok(entry) => Home::Cached(entry),
            Err(_) => Home::Temporary(built),
        }
    }
}

impl Tools {
    /// It has no shims on it, which would not work in the sandbox.
    fn search_path(&self) -> OsString {
        let system = tool::SYSTEM_FOLDERS.map(Path::new);
        let own = self.all.iter().filter_map(|tool| tool.path.parent());
        let folders = own.filter(|folder| !system.contains(folder)).chain(system);
        env::join_paths(folders).unwrap_or_default()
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
        "tools": tools.all.iter().map(|tool| tool.identity()).collect::<Vec<_>>(),
        "files": language.named_files().map(tool::identity).collect::<Vec<_>>(),
    });
    let mut hasher = blake3::Hasher::new();
    files.hash_into(hasher.update(facts.to_string().as_bytes()));
    hasher.finalize()
}

/// Names that no folder or command can hold are the program's fault, and must not stop a class.
fn blame_odd_names(error: BuildError) -> BuildError {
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
