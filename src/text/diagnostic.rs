//! Says what is wrong with an input, where, and what to do about it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What is wrong with an input or an answer, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    message: String,
    help: Vec<String>,
}

impl Diagnostic {
    /// A diagnostic about a file as a whole. `message` is one printable line.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: Vec::new() }
    }

    /// Adds advice below the message.
    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// One line that says what is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The message and its place on one line, for the file whose printable name is `file`.
    pub(crate) fn summary(&self, file: &str) -> String {
        format!("{file}: {}", self.message)
    }

    /// The whole report, from `error:` to a final line break, for the file named `file`.
    pub(crate) fn render(&self, file: &str) -> String {
        let help: String = self.help.iter().map(|help| format!("  = help: {help}\n")).collect();
        format!("error: {}\n --> {file}\n{help}", self.message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
