//! The tools that build one program, and the command that starts its compiler.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::recognise::Prepared;
use super::template::{Layout, Template};
use super::{BuildError, Language, Tool, Toolchain, tool};
use crate::sandbox::{Command, Limits};

const MEMORY: u64 = 2 << 30;
const OUTPUT: u64 = 128 << 20;

/// The tools of one program.
#[derive(Clone, Default)]
pub(super) struct Tools {
    all: Vec<Arc<Tool>>,
    pub(super) readable: Vec<PathBuf>,
}

impl Tools {
    /// Their `PATH`. It has no shims on it, which would not work in the sandbox.
    pub(super) fn search_path(&self) -> OsString {
        let system = tool::SYSTEM_FOLDERS.map(Path::new);
        let own = self.all.iter().filter_map(|tool| tool.path.parent());
        let folders = own.filter(|folder| !system.contains(folder)).chain(system);
        env::join_paths(folders).unwrap_or_default()
    }

    /// It changes when any of them is upgraded.
    pub(super) fn identity(&self) -> Vec<String> {
        self.all.iter().map(|tool| tool.identity()).collect()
    }
}

impl Toolchain {
    pub(super) fn tools_for(&self, prepared: &Prepared) -> Result<Tools, BuildError> {
        let mut tools = Tools::default();
        let mut add = |language| {
            tools.all.extend(self.tools_of(language)?);
            tools.readable.extend(language.readable()?);
            Ok::<_, BuildError>(())
        };
        if prepared.is_scripted {
            // Naming an interpreter must not give a script the right to read any folder it likes.
            self.tools_of(&prepared.language)?;
            for language in &self.languages {
                if let Err(machine @ BuildError::Machine(_)) = add(language) {
                    return Err(machine);
                }
            }
        } else {
            add(&prepared.language)?;
        }
        tools.readable.extend(tools.all.iter().flat_map(|tool| tool.readable.iter().cloned()));
        Ok(tools)
    }

    /// The installed program that a command starts with, unless it starts with a placeholder.
    pub(super) fn first_word(&self, words: &[String]) -> Result<Option<PathBuf>, BuildError> {
        let name = words.first().filter(|word| !word.contains('{'));
        name.map(|name| Ok(self.tool(name)?.path.clone())).transpose()
    }

    /// The command that compiles `layout` in a scratch folder, with `flags` before the language's
    /// own. The language must have a compiler.
    pub(super) fn compiler_command(
        &self,
        language: &Language,
        layout: &Layout,
        tools: &Tools,
        flags: &[OsString],
    ) -> Result<Command, BuildError> {
        let limits = Limits {
            time: language.compile_time(),
            cpu_time: None,
            memory: MEMORY,
            output: OUTPUT,
        };
        let template = Template { layout, folder: ".".as_ref(), memory: limits.memory };
        let mut argv = template.argv(&language.compile);
        if let Some(compiler) = self.first_word(&language.compile)? {
            argv[0] = compiler.into();
        }
        argv.splice(1..1, flags.iter().cloned());
        Ok(Command {
            env: template
                .env(language.row.env)
                .chain([("PATH".into(), tools.search_path())])
                .collect(),
            access: self.access(&tools.readable),
            may_not_start: language.is_as_handed_in(),
            ..Command::new(argv, limits)
        })
    }
}
