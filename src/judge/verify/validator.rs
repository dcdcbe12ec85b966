//! Runs one of a package's validators: a program, or a Checktestdata or VIVA file.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use std::{fs, io};

use super::memo::{Memo, hash};
use crate::judge::opened::files_below;
use crate::package::{JuryProgram, Test};
use crate::sandbox::{Command, Ending, Limits, Scratch, Streams};
use crate::text::excerpt;
use crate::toolchain::{BuildError, Executable, Tool, Toolchain};

const LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    cpu_time: Some(Duration::from_secs(60)),
    memory: 2 << 30,
    output: 64 << 20,
};

/// The names that a grammar and the text have in the folder where a validator runs.
const GRAMMAR: &str = "solverd-grammar";
const INPUT: &str = "solverd-input";

/// A tool that reads a validator's grammar.
struct GrammarTool {
    extension: &'static str,
    name: &'static str,
    args: &'static [&'static str],
    /// Its exit code for a valid text.
    success: i32,
}

const GRAMMAR_TOOLS: &[GrammarTool] = &[
    GrammarTool { extension: "ctd", name: "checktestdata", args: &[GRAMMAR], success: 0 },
    GrammarTool { extension: "ctd", name: "pyctd", args: &[GRAMMAR], success: 0 },
    GrammarTool { extension: "viva", name: "viva.sh", args: &[GRAMMAR, "/dev/stdin"], success: 0 },
];

pub(crate) struct Validator<'a> {
    program: &'a JuryProgram,
    toolchain: &'a Toolchain,
    kind: Kind,
    /// Each answer is the validator's objection, if it had one.
    memo: Memo<'a, Option<String>>,
}

enum Kind {
    Program(Box<Executable>),
    Grammar { command: Command, text: Vec<u8>, success: i32 },
}

/// What a validator is asked about.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) test: &'a Test,
    pub(crate) text: &'a [u8],
    pub(crate) args: &'a [String],
    /// The input, where `text` is an answer to it.
    pub(crate) input: Option<&'a [u8]>,
}

impl<'a> Validator<'a> {
    pub(crate) fn build(
        toolchain: &'a Toolchain,
        program: &'a JuryProgram,
        force: bool,
    ) -> Result<Self, BuildError> {
        let path = &program.source.path;
        let extension = path.extension().unwrap_or_default();
        let grammar_tools: Vec<_> =
            GRAMMAR_TOOLS.iter().filter(|it| extension == it.extension).collect();
        let (kind, id) = if let [usual, ..] = grammar_tools[..] {
            let missing = || format!("{} is not installed on this machine", usual.name);
            let found = grammar_tools
                .iter()
                .find_map(|&grammar_tool| {
                    Some(
                        Tool::find(grammar_tool.name).transpose()?.map(|tool| (grammar_tool, tool)),
                    )
                })
                .transpose()?;
            let (grammar_tool, tool) = found.ok_or_else(|| BuildError::NotInstalled(missing()))?;
            let text = fs::read(path)?;
            let call = format!(
                "{} {} {}",
                tool.path.metadata()?.mtime(),
                grammar_tool.args.join(" "),
                grammar_tool.success
            );
            let id = hash(&[tool.path.as_os_str().as_encoded_bytes(), call.as_bytes(), &text]);
            let command = tool_command(toolchain, tool, grammar_tool)?;
            (Kind::Grammar { command, text, success: grammar_tool.success }, id)
        } else {
            let executable = toolchain.build(&program.source)?;
            let id = executable.id();
            (Kind::Program(executable.into()), id)
        };
        let subject = [b"validator", program.protocol.stored_name().as_bytes(), id.as_bytes()];
        let memo = Memo::open(&toolchain.cache, &subject, force);
        Ok(Self { program, toolchain, kind, memo })
    }

    /// Why it does not accept the text, in lines that can follow a colon.
    pub(crate) fn objection(&self, question: Question) -> io::Result<Option<String>> {
        let Question { test, text, args, input } = question;
        let files = test.files.iter().flat_map(|folder| files_below(folder));
        let files = files.collect::<io::Result<Vec<_>>>()?;
        let args_text = args.join("\0");
        let mut key = vec![text, args_text.as_bytes()];
        key.extend(input);
        key.extend(files.iter().flat_map(|(name, it)| [name.as_os_str().as_encoded_bytes(), it]));
        let ask = || {
            let scratch = Scratch::new()?;
            files.iter().try_for_each(|(name, bytes)| scratch.write(name, bytes))?;
            self.ask(question, &scratch)
        };
        let built =
            if let Kind::Program(executable) = &self.kind { Some(&**executable) } else { None };
        self.memo.recall(&key, || self.toolchain.with_intact(built.as_slice(), ask))
    }

    fn ask(&self, question: Question, scratch: &Scratch) -> io::Result<(Option<String>, bool)> {
        let command = match &self.kind {
            Kind::Grammar { command, text, .. } => {
                scratch.write(GRAMMAR, text).map(|()| command.clone())?
            }
            Kind::Program(executable) => {
                let mut command = executable.command(LIMITS);
                if let Some(input) = question.input {
                    scratch.write(INPUT, input)?;
                    command.argv.push(INPUT.into());
                }
                command.argv.extend(question.args.iter().map(OsString::from));
                executable.link_files(scratch)?;
                command
            }
        };
        let streams = Streams::reading(scratch.unnamed(question.text)?);
        let finished = self.toolchain.launcher.run(&command, scratch, streams)?;
        let (how, is_reusable) = match (finished.ending, &self.kind) {
            (Ending::Exit(code), Kind::Grammar { success, .. }) if code == *success => {
                return Ok((None, true));
            }
            (Ending::Exit(code), Kind::Program(_)) if self.program.protocol.is_valid(code) => {
                return Ok((None, true));
            }
            (Ending::Exit(0), _) => {
                ("it exited with code 0, and only 42 means valid".to_owned(), true)
            }
            (Ending::Exit(code), _) => (format!("it exited with code {code}"), true),
            (ending, _) => {
                let how = ending.failure(LIMITS).map(|(_, how)| how).unwrap_or_default();
                // A failed assertion is a validator's usual way to object.
                (format!("it {how}"), matches!(ending, Ending::Signal(_)))
            }
        };
        let mut lines = vec![how];
        lines.extend(
            Some(excerpt(finished.stdout.trim_ascii(), 4, 400)).filter(|it| !it.is_empty()),
        );
        lines.extend(finished.stderr_tail());
        let words = match &self.kind {
            Kind::Program(executable) => executable.with_own_names(&lines.join("\n")),
            Kind::Grammar { .. } => lines.join("\n"),
        };
        Ok((Some(words), is_reusable))
    }
}

/// Whether `program` is no program, but a file that a tool reads.
pub(crate) fn is_grammar(program: &JuryProgram) -> bool {
    GRAMMAR_TOOLS
        .iter()
        .any(|it| program.source.path.extension().is_some_and(|end| end == it.extension))
}

/// The tools are scripts that start Python or Java, so they may read those too.
fn tool_command(
    toolchain: &Toolchain,
    tool: Tool,
    grammar_tool: &GrammarTool,
) -> io::Result<Command> {
    let runtimes = [Tool::find("python3")?, Tool::find("java")?].into_iter().flatten();
    let mut readable = tool.readable;
    readable.extend(runtimes.flat_map(|runtime| runtime.readable));
    readable.extend(Some(tool.path.with_file_name("viva.jar")).filter(|jar| jar.is_file()));
    let argv = [tool.path.into()].into_iter().chain(grammar_tool.args.iter().map(OsString::from));
    Ok(Command { access: toolchain.access(&readable), ..Command::new(argv.collect(), LIMITS) })
}
