//! A validator that is no program, but a Checktestdata or VIVA file that an installed tool reads.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use crate::package::JuryProgram;
use crate::sandbox::{Command, Finished, Launcher, Limits, Scratch, Streams};
use crate::stamp::Stamp;
use crate::toolchain::{BuildError, Tool, Toolchain};

/// The name of the grammar in the folder where its tool runs.
const GRAMMAR: &str = "solverd-grammar";

/// A tool that reads a grammar. Each exits with code 0 for a valid text.
struct Reader {
    extension: &'static str,
    name: &'static str,
    args: &'static [&'static str],
}

/// The usual tool for an extension comes first.
const READERS: &[Reader] = &[
    Reader { extension: "ctd", name: "checktestdata", args: &[GRAMMAR] },
    Reader { extension: "ctd", name: "pyctd", args: &[GRAMMAR] },
    Reader { extension: "viva", name: "viva.sh", args: &[GRAMMAR, "/dev/stdin"] },
];

pub(crate) struct Grammar {
    /// Changes with the grammar and with its tool.
    pub(super) id: blake3::Hash,
    text: Vec<u8>,
    command: Command,
    launcher: Arc<Launcher>,
}

/// Whether `program` is no program, but a file that a tool reads.
pub(crate) fn is_grammar(program: &JuryProgram) -> bool {
    !program.source.is_configured() && readers_of(&program.source.path).next().is_some()
}

impl Grammar {
    pub(super) fn read(
        path: &Path,
        toolchain: &Toolchain,
        limits: Limits,
    ) -> Result<Self, BuildError> {
        let (reader, tool) = installed_reader(path)?;
        let text = fs::read(path)?;
        let facts = serde_json::json!({
            "tool": [tool.path.to_string_lossy(), Stamp::of(&tool.path).map(Stamp::id)],
            "args": reader.args,
            "grammar": blake3::hash(&text).to_hex().as_str(),
        });

        // The tools are scripts that start Python or Java, so they may read those too.
        let runtimes = [Tool::find("python3")?, Tool::find("java")?].into_iter().flatten();
        let mut readable = tool.readable;
        readable.extend(runtimes.flat_map(|runtime| runtime.readable));
        readable.extend(Some(tool.path.with_file_name("viva.jar")).filter(|jar| jar.is_file()));
        let argv = [tool.path.into()].into_iter().chain(reader.args.iter().map(OsString::from));
        Ok(Self {
            id: blake3::hash(facts.to_string().as_bytes()),
            text,
            command: Command {
                access: toolchain.access(&readable),
                ..Command::new(argv.collect(), limits)
            },
            launcher: Arc::clone(&toolchain.launcher),
        })
    }

    pub(super) fn limits(&self) -> Limits {
        self.command.limits
    }

    pub(super) fn run(&self, text: &[u8], scratch: &Scratch) -> io::Result<Finished> {
        scratch.write(GRAMMAR, &self.text)?;
        self.launcher.run(&self.command, scratch, Streams::reading(scratch.unnamed(text)?))
    }
}

fn readers_of(grammar: &Path) -> impl Iterator<Item = &'static Reader> {
    READERS.iter().filter(|reader| grammar.extension().is_some_and(|own| own == reader.extension))
}

fn installed_reader(grammar: &Path) -> Result<(&'static Reader, Tool), BuildError> {
    for reader in readers_of(grammar) {
        if let Some(tool) = Tool::find(reader.name)? {
            return Ok((reader, tool));
        }
    }
    let usual = readers_of(grammar).next().map_or("its tool", |reader| reader.name);
    Err(BuildError::NotInstalled(format!("{usual} is not installed on this machine")))
}
