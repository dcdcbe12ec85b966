//! What all the programs of one config share.

use std::borrow::Cow;
use std::sync::Arc;

use crate::config::Config;
use crate::problems;
use crate::sandbox::Launcher;
use crate::text::{Names, without_known_header};

pub(super) struct Context {
    pub(super) launcher: Launcher,
    /// The names of all problems, built in or configured.
    names: Names<()>,
}

impl Context {
    pub(super) fn new(config: &Config) -> Arc<Self> {
        let mut names = Names::default();
        for problem in problems::all() {
            problem.aliases().iter().chain([&problem.name()]).for_each(|name| names.add(name, ()));
        }
        config.problems.keys().for_each(|name| names.add(name.as_ref(), ()));
        Arc::new(Self { launcher: Launcher::default(), names })
    }

    /// What a program is given of `input`. A `problem:` line that names no problem is data.
    pub(super) fn without_header<'a>(&self, input: &'a [u8]) -> Cow<'a, [u8]> {
        without_known_header(input, |name| self.names.find(name).is_some())
    }
}
