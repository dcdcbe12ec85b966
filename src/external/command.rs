//! Finds the files that a command in the config means, so that it can run in any folder.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::{env, io};

use rustix::fs::{Access, access};
use toml::Spanned;

use crate::config::{Argv, Config, ConfigError, Program};
use crate::fault::MachineError;
use crate::sandbox::{self, Limits, Scratch, search_path};
use crate::text::{Diagnostic, printable_path};

pub(crate) const DEFAULT_MEMORY: u64 = 2 << 30;
pub(crate) const DEFAULT_OUTPUT: u64 = 64 << 20;

/// An argument with one of these extensions is a program, and a mistake if it is missing.
const SCRIPTS: [&str; 7] = ["jar", "java", "js", "pl", "py", "rb", "sh"];
const CLASS_PATH_FLAGS: [&str; 3] = ["-cp", "-classpath", "--class-path"];

/// A command of the config, whose files have been found.
pub(crate) struct Command {
    /// As the config has it.
    pub(super) written: Vec<String>,
    /// With absolute paths.
    pub(crate) argv: Vec<OsString>,
    /// The executable, and the other files and folders that `argv` names.
    pub(crate) files: Vec<PathBuf>,
    pub(super) limits: Limits,
}

impl Command {
    /// Resolves `argv`, which belongs to the table `owner`.
    pub(crate) fn resolve(
        config: &Config,
        owner: &Spanned<String>,
        argv: &Argv,
        limits: Limits,
    ) -> Result<Self, ConfigError> {
        let Some(program) = argv.first() else {
            let message = r#"expected a command, such as `command = ["./sum"]`"#;
            return Err(config.error(Some(owner.span()), message));
        };
        if let Some(word) = argv.iter().find(|word| word.as_ref().contains('\0')) {
            return Err(config.error(Some(word.span()), "a command cannot hold a zero byte"));
        }
        let program = find_program(config.base(), program.as_ref())
            .map_err(|message| config.error(Some(program.span()), &message))?;
        let written = argv.iter().map(|word| word.as_ref().clone()).collect();
        let mut command =
            Self { written, argv: vec![program.clone().into()], files: vec![program], limits };
        for (before, word) in argv.iter().zip(&argv[1..]) {
            let resolved = command.resolve_argument(config.base(), before.as_ref(), word.as_ref());
            command.argv.push(resolved.map_err(|why| config.error(Some(word.span()), &why))?);
        }
        Ok(command)
    }

    fn resolve_argument(
        &mut self,
        base: &Path,
        before: &str,
        word: &str,
    ) -> Result<OsString, String> {
        if CLASS_PATH_FLAGS.contains(&before) {
            let entries: Vec<_> = word.split(':').map(|entry| base.join(entry)).collect();
            self.files.extend(entries.iter().filter(|entry| entry.exists()).cloned());
            return env::join_paths(entries).map_err(|error| error.to_string());
        }
        let path = base.join(word);
        let is_script = SCRIPTS.iter().any(|script| path.extension() == Some(OsStr::new(script)));
        let is_explicit = word.starts_with("./") || word.starts_with("../");
        // A plain word stays a word, even if a file happens to have that name.
        if (word.contains(['.', '/']) && path.is_file()) || (is_explicit && path.is_dir()) {
            self.files.push(path.clone());
            Ok(path.into())
        } else if (is_script || is_explicit) && !word.contains([' ', '\n', '=']) {
            Err(format!("cannot find {}", shown(&path)))
        } else {
            Ok(word.into())
        }
    }

    /// Has `launch` run it in a new scratch folder. An error is the machine's fault.
    pub(crate) fn run<T>(
        &self,
        launch: impl FnOnce(&sandbox::Command, &Scratch) -> io::Result<T>,
    ) -> Result<T, MachineError> {
        // An interpreter that cannot find its script fails like a program that dislikes its input.
        if let Some(missing) = self.files.iter().find(|file| !file.exists()) {
            return Err(MachineError::Machine(format!("cannot find {}", shown(missing))));
        }
        let command = sandbox::Command {
            env: java_options(self.limits.memory),
            out_of_memory: vec!["Error: Java heap space".to_owned()],
            ..sandbox::Command::new(self.argv.clone(), self.limits)
        };
        Scratch::new().and_then(|scratch| launch(&command, &scratch)).map_err(|error| {
            MachineError::Machine(format!("cannot run {}: {error}", shown(&self.files[0])))
        })
    }
}

/// The files and folders that `table` lists under `depends`.
pub(super) fn find_dependencies(
    config: &Config,
    table: &Program,
) -> Result<Vec<PathBuf>, ConfigError> {
    let find = |written: &Spanned<PathBuf>| match config.base().join(written.as_ref()) {
        path if path.exists() => Ok(path),
        path => Err(config.error(Some(written.span()), &format!("cannot find {}", shown(&path)))),
    };
    table.depends.iter().map(find).collect()
}

/// A diagnostic that quotes the end of a program's standard error.
pub(super) fn with_stderr_tail(message: String, stderr_tail: &[String]) -> Diagnostic {
    match stderr_tail {
        [] => Diagnostic::new(message),
        lines => Diagnostic::new(message).with_quote("the end of its standard error", lines),
    }
}

/// The variables that fit a JVM to `memory`. Every program gets them, since any script may start one.
fn java_options(memory: u64) -> Vec<(OsString, OsString)> {
    let mebibytes = memory >> 20;
    // Left alone, a JVM sizes its heap by the machine, and lets garbage run past our limit.
    let heap = format!("-Xmx{}m -XX:-UsePerfData", (mebibytes * 3 / 4).max(8));
    // Its main thread ignores both the stack's rlimit and the other variable.
    let stack = format!("-Xss{}m", mebibytes.clamp(8, 1024));
    vec![("JAVA_TOOL_OPTIONS".into(), heap.into()), ("JDK_JAVA_OPTIONS".into(), stack.into())]
}

fn find_program(base: &Path, name: &str) -> Result<PathBuf, String> {
    let is_executable = |path: &Path| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    let beside = base.join(name);
    let found = if name.contains('/') {
        Some(beside.clone()).filter(|path| is_executable(path))
    } else {
        env::split_paths(&search_path()).map(|folder| folder.join(name)).find(|p| is_executable(p))
    };
    match found {
        Some(path) => path::absolute(path).map_err(|error| error.to_string()),
        None if name.contains(' ') && !beside.exists() => Err(format!(
            r#"cannot find the program {name:?}; there is no shell, so write it as ["a", "b"]"#
        )),
        None if !name.contains('/') && beside.is_file() => Err(format!(
            "cannot find {name:?} on PATH; for the file beside this config, write \"./{name}\""
        )),
        None if !name.contains('/') => Err(format!("cannot find the program {name:?} on PATH")),
        None if beside.exists() => Err(format!("{} is not an executable file", shown(&beside))),
        None => Err(format!("cannot find the program {}", shown(&beside))),
    }
}

fn shown(path: &Path) -> String {
    printable_path(&path.components().collect::<PathBuf>())
}
