//! Arguments that clap cannot read by itself: those that judging systems add, and a problem's name.

use std::ffi::OsString;

use crate::problems::{self, Problem};

/// Parses the name of a built-in problem.
pub(super) fn built_in(name: &str) -> Result<&'static dyn Problem, String> {
    problems::find(name).ok_or_else(|| {
        let names: Vec<_> = problems::all().map(Problem::name).collect();
        format!("the built-in problems are {}", names.join(", "))
    })
}

/// The command line, as clap can read it when solverd is a judging system's checker or validator.
///
/// Such a system adds options of its own, like `--testset tests` or `-appes`. They move behind a
/// `--` together with the files and in their order, and the protocol then tells them apart.
pub(super) fn sift(cli: fn() -> clap::Command, line: Vec<OsString>) -> Vec<OsString> {
    let mut at = 1;
    while let Some(config) = line.get(at).and_then(|word| as_option(word, "config")) {
        at += if config.has_value { 1 } else { 2 };
    }
    let has_protocol = || line.iter().any(|word| as_option(word, "protocol").is_some());
    let name = match line.get(at).and_then(|word| word.to_str()) {
        Some(name @ "check") => name,
        Some(name @ "validate") if has_protocol() => name,
        _ => return line,
    };
    let cli = cli();
    // Building the whole of `cli` would build every command, and a checker starts once a test.
    let Some(mut command) = cli.find_subcommand(name).cloned() else { return line };
    command.build();
    let options = || command.get_arguments().chain(cli.get_arguments());

    let (mut ours, mut theirs) = (line[..=at].to_vec(), vec![OsString::from("--")]);
    let mut words = line[at + 1..].iter().cloned();
    while let Some(word) = words.next() {
        let known =
            options().find_map(|option| Some((option, as_option(&word, option.get_long()?)?)));
        if let Some((option, written)) = known {
            let needs_value = option.get_action().takes_values() && !written.has_value;
            ours.push(word);
            ours.extend(words.by_ref().take(needs_value.into()));
        } else if word == "-h" {
            ours.push(word);
        } else if word == "--" {
            theirs.extend([word].into_iter().chain(words.by_ref()));
        } else {
            theirs.push(word);
        }
    }
    [ours, theirs].concat()
}

/// How a long option was written.
struct Written {
    /// True for `--name=value`.
    has_value: bool,
}

/// `None` unless `word` is the option `name`.
fn as_option(word: &OsString, name: &str) -> Option<Written> {
    match word.as_encoded_bytes().strip_prefix(b"--")?.strip_prefix(name.as_bytes())? {
        [] => Some(Written { has_value: false }),
        [b'=', ..] => Some(Written { has_value: true }),
        _ => None,
    }
}
