//! What a program needs of a machine and what a machine has, so that one can choose another.

use std::env::consts::ARCH;
use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::recognise::Prepared;
use super::template::{Layout, Template};
use super::{BuildError, Key, Kind, Language, Log, Program, Toolchain};
use crate::sandbox::{Command, Limits, Scratch, Streams};
use crate::text::{excerpt, printable, printable_path};

const VERSION_LIMITS: Limits =
    Limits { time: Duration::from_secs(30), cpu_time: None, memory: 2 << 30, output: 1 << 20 };

/// The tools that do not answer to `--version`, with what they answer to.
const VERSION_FLAGS: [(&str, &str); 5] = [
    ("go", "version"),
    ("fpc", "-iV"),
    ("kotlinc", "-version"),
    ("java", "-version"),
    ("javac", "-version"),
];

/// A language that is installed. Other machines read these fields by their names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Installed {
    pub(crate) name: String,
    /// A hash of its `compile` and `run`.
    commands: String,
    /// A hash that also changes when one of its tools is upgraded.
    pub(crate) tools: String,
}

/// A language that a program needs.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Need {
    pub(crate) name: String,
    /// The commands that it must have, where this machine's config has changed them.
    commands: Option<String>,
    /// Whether the program only has a file in this language, which its scripts may not use.
    #[serde(skip)]
    pub(crate) is_guess: bool,
}

/// What one program needs of a machine.
#[derive(Clone, Default)]
pub(crate) struct Requirements {
    /// The name of its own language, as an [`Executable`](super::Executable) gives it.
    pub(crate) language: String,
    pub(crate) needs: Vec<Need>,
    /// Whether it uses no other tools than those. A script may start any.
    pub(crate) is_complete: bool,
}

impl Need {
    pub(crate) fn is_met_by(&self, installed: &Installed) -> bool {
        installed.name == self.name
            && self.commands.as_ref().is_none_or(|commands| *commands == installed.commands)
    }

    /// Words that can follow "has".
    pub(crate) fn in_words(&self) -> String {
        let name = printable(self.name.as_bytes());
        match self.commands {
            Some(_) => format!("{name} with the commands of this config's `[languages.{name}]`"),
            None => name,
        }
    }

    fn of(language: &Language, is_guess: bool) -> Self {
        let commands = language.is_configured.then(|| commands_of(language));
        Self { name: language.name.clone(), commands, is_guess }
    }
}

impl Toolchain {
    /// No tool has to be installed here to tell them.
    pub(crate) fn requirements(&self, program: &Program) -> Result<Requirements, BuildError> {
        let Prepared { language, files, is_scripted, .. } = self.prepare(program)?;
        let has_file = |language: &&Language| {
            let mut extensions = files.0.keys().filter_map(|name| name.extension());
            extensions.any(|end| language.extensions.iter().any(|own| end == own.as_str()))
        };
        let needs = if is_scripted {
            self.languages.iter().filter(has_file).map(|used| Need::of(used, true)).collect()
        } else if language.is_as_handed_in() {
            vec![Need { name: processor(), commands: None, is_guess: false }]
        } else {
            vec![Need::of(&language, false)]
        };
        Ok(Requirements { language: language.name, needs, is_complete: !is_scripted })
    }

    /// The languages whose tools are here, and the kind of binary that runs here.
    pub(crate) fn installed(&self) -> Vec<Installed> {
        let describe = |language: &Language| {
            let commands = commands_of(language);
            let tools = self.tools_of(language).ok()?;
            let mut facts: Vec<_> = tools.iter().map(|tool| tool.identity()).collect();
            facts.extend(language.named_files().map(super::tool::identity));
            let tools = hash(&(&commands, facts));
            Some(Installed { name: language.name.clone(), commands, tools })
        };
        let binaries = Installed { name: processor(), commands: ARCH.into(), tools: ARCH.into() };
        self.languages.iter().filter_map(describe).chain([binaries]).collect()
    }

    /// The compiler and the interpreter of the language of this name, as they call themselves.
    pub(crate) fn compiler_in_words(&self, language: &str) -> Option<String> {
        let language = self.languages.iter().find(|known| known.name == language)?;
        let mut names: Vec<_> = language.compile.first().into_iter().collect();
        names.extend(language.run.first().filter(|name| !names.contains(name)));
        let versions: Vec<_> =
            names.iter().filter_map(|tool| self.version(language, tool)).collect();
        Some(versions.join(", ")).filter(|words| !words.is_empty())
    }

    /// A tool that does not tell its version is named by its path.
    fn version(&self, language: &Language, name: &str) -> Option<String> {
        let tool = self.tool(name).ok().filter(|_| !name.contains('{'))?;
        let called = printable(tool.path.file_name()?.as_encoded_bytes());
        let ask = || {
            let flag =
                VERSION_FLAGS.iter().find(|row| row.0 == called).map_or("--version", |row| row.1);
            let (layout, memory) = (&Layout::default(), VERSION_LIMITS.memory);
            let template = Template { layout, folder: ".".as_ref(), memory };
            let tools = self.tools_of(language).unwrap_or_default();
            let readable = tools.iter().flat_map(|tool| tool.readable.iter().cloned());
            let command = Command {
                env: template.env(language.row.env).collect(),
                access: self.access(&readable.chain(language.readable()?).collect::<Vec<_>>()),
                ..Command::new(vec![tool.path.clone().into(), flag.into()], VERSION_LIMITS)
            };
            let finished = self.launcher.run(&command, &Scratch::new()?, Streams::default())?;
            let said = [finished.stdout, finished.stderr_start].concat();
            let line = said.trim_ascii().split(|&byte| byte == b'\n').next();
            let line = line.filter(|_| finished.ending.failure(VERSION_LIMITS).is_none());
            io::Result::Ok(line.filter(|line| !line.is_empty()).map(|line| excerpt(line, 1, 100)))
        };
        let log = Log::open(&self.cache, Key::new(Kind::ToolVersion, &tool.identity()));
        let known = log.read::<String>().next();
        let learn = || ask().ok().flatten().inspect(|line| log.append(&self.cache, line));
        Some(match known.or_else(learn) {
            Some(line) if line.contains(&called) => line,
            Some(line) => format!("{called}: {line}"),
            None => printable_path(&tool.path),
        })
    }
}

fn processor() -> String {
    format!("an {ARCH} processor")
}

fn commands_of(language: &Language) -> String {
    hash(&(&language.compile, &language.run))
}

fn hash(facts: &impl Serialize) -> String {
    blake3::hash(serde_json::json!(facts).to_string().as_bytes()).to_hex()[..16].to_owned()
}
