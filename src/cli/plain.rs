//! Reads the usual command lines of `solve` and `check` without clap, which would take a quarter of
//! their time on a small file. Any other line is left to clap, and so is every error.

use std::ffi::OsString;

use clap::ValueEnum;

use super::{Cli, Command, Global, check, solve};
use crate::protocol::Protocol;

/// `None` unless `line` has only files, `--problem NAME` and `--protocol NAME`.
pub(super) fn parse(line: &[OsString]) -> Option<Cli> {
    let is_plain = |word: &&OsString| word.as_encoded_bytes().first().is_some_and(|&it| it != b'-');
    let [_, name, words @ ..] = line else { return None };
    let (mut problem, mut protocol, mut files) = (None, None, Vec::new());
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let option = match word.to_str() {
            Some("--problem") if problem.is_none() => &mut problem,
            Some("--protocol") if protocol.is_none() => &mut protocol,
            _ => {
                files.push(Some(word).filter(is_plain)?.clone());
                continue;
            }
        };
        *option = Some(words.next().filter(is_plain)?.to_str()?.to_owned());
    }
    let command = match name.to_str()? {
        "solve" if protocol.is_none() && files.len() <= 1 => {
            Command::Solve(solve::Args::plain(files.pop().map(Into::into), problem))
        }
        "check" => {
            let protocol =
                protocol.map_or(Ok(Protocol::Testlib), |it| Protocol::from_str(&it, false));
            Command::Check(check::Args::plain(problem?, protocol.ok()?, files))
        }
        _ => return None,
    };
    Some(Cli { global: Global { config: None }, command })
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::super::arguments::sift;
    use super::*;

    const WORDS: [&str; 8] = ["--problem", "--protocol", "cms", "a.in", "-", "", "--", "-v"];

    #[test]
    fn what_is_read_here_is_what_clap_would_read() {
        let mut read = 0;
        let lines = (0..=5).flat_map(|length| (0..8usize.pow(length)).map(move |it| (length, it)));
        for (name, (length, choice)) in lines.flat_map(|line| [("solve", line), ("check", line)]) {
            let words = (0..length).map(|place| WORDS[choice / 8usize.pow(place) % 8]);
            let line: Vec<_> =
                ["solverd", name].into_iter().chain(words).map(OsString::from).collect();
            let Some(ours) = parse(&line) else { continue };
            let claps = Cli::try_parse_from(sift(Cli::command, line.clone())).unwrap();
            match (ours.command, claps.command) {
                (Command::Solve(ours), Command::Solve(claps)) => {
                    assert_eq!(ours, claps, "{line:?}")
                }
                (Command::Check(ours), Command::Check(claps)) => {
                    assert_eq!(ours, claps, "{line:?}")
                }
                _ => panic!("{line:?}"),
            }
            read += 1;
        }
        assert!(read > 100, "{read}");
    }
}
