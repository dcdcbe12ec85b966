//! What a program with `sandbox = true` may read.

use std::fs;
use std::path::{Path, PathBuf};

use super::command::Command;
use crate::config::Config;
use crate::sandbox::{self, Access};
use crate::toolchain::Tool;

pub(super) struct Confinement {
    /// The program itself, where the command's first word finds a version manager's shim.
    program: Option<PathBuf>,
    readable: Vec<PathBuf>,
    /// Kept from the program even where they lie in a readable folder, such as a class path.
    secret: Vec<PathBuf>,
}

impl Confinement {
    pub(super) fn new(config: &Config, command: &Command, depends: &[PathBuf]) -> Self {
        // A program beside the config is no installation, and brings no folder with it.
        let is_installed = |name: &&String| !name.contains('/') || Path::new(name).is_absolute();
        let tool =
            command.written.first().filter(is_installed).and_then(|name| Tool::find(name).ok()?);
        let (program, installation) = tool.map(|tool| (tool.path, tool.readable)).unzip();
        let readable =
            [&command.files, depends, &installation.unwrap_or_default(), &java_settings()].concat();
        let tests = config.problems.values().flat_map(|it| it.package.iter().chain(&it.tests));
        let tests = tests.map(|path| config.base().join(path.as_ref()));
        Self { program, readable, secret: tests.chain(config.path().map(PathBuf::from)).collect() }
    }

    pub(super) fn apply(&self, command: &mut sandbox::Command) {
        if let Some(program) = &self.program {
            command.argv[0] = program.into();
        }
        command.access = Some(Access::new(&self.readable, &self.secret));
    }
}

/// Distributions keep a JVM's settings in `/etc/java-17-openjdk` and the like.
fn java_settings() -> Vec<PathBuf> {
    let entries = fs::read_dir("/etc").into_iter().flatten().flatten();
    let java = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"java"));
    java.map(|entry| entry.path()).collect()
}
