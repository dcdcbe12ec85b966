//! Says what is wrong with an input, where, and what to do about it.
//!
//! A diagnostic keeps its own short, escaped excerpt, so it can outlive the file and be stored.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::bytes::{line_end, line_of};
use super::code_page::readable;
use super::printable;

/// The most characters that an excerpt shows of the fault, and on each side of it.
const CLIP: usize = 32;

/// What is wrong with an input or an answer, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<Box<Position>>,
    help: Vec<String>,
    /// Whole lines that follow the excerpt.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    quoted: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Position {
    line: usize,
    column: usize,
    /// In the decoded text.
    offset: usize,
    /// The excerpt is `before`, `found` and `after`, with `label` under `found`.
    before: String,
    found: String,
    after: String,
    label: String,
}

impl Diagnostic {
    /// A diagnostic about a file as a whole. `message` is one printable line.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: Vec::new(), quoted: String::new() }
    }

    /// A diagnostic about `span` of `text`, as far as that lies on one line.
    pub(crate) fn at(
        text: &[u8],
        span: Range<usize>,
        message: impl Into<String>,
        label: impl Into<String>,
    ) -> Self {
        let (line, start) = line_of(text, span.start);
        let end = line_end(text, span.start);
        let (before, found) = (&text[start..span.start], &text[span.start..span.end.min(end)]);
        let after = if found.len() > CLIP { &[] } else { &text[span.end.min(end)..end] };
        let place = Position {
            line,
            column: readable(before).chars().count() + 1,
            offset: span.start,
            before: tail(before),
            found: head(found),
            after: head(after),
            label: label.into(),
        };
        Self { place: Some(Box::new(place)), ..Self::new(message) }
    }

    /// Puts `lead` before the message.
    pub(crate) fn with_lead(self, lead: &str) -> Self {
        Self { message: format!("{lead}{}", self.message), ..self }
    }

    /// Adds advice below the message.
    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds somebody else's printable `lines` below the message.
    pub(crate) fn with_quote(self, title: &str, lines: &[String]) -> Self {
        let lines: String = lines.iter().map(|line| format!("  | {line}\n")).collect();
        Self { quoted: format!("  = {title}:\n{lines}"), ..self }
    }

    /// Adds the `error` to which this fault led further down.
    pub(super) fn with_consequence(mut self, error: Self) -> Self {
        self.help.push(format!("reading on from there fails {}", error.located()));
        self.help.extend(error.help);
        self
    }

    /// One line that says what is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line of the fault, from 1, unless it concerns the whole file.
    pub fn line(&self) -> Option<usize> {
        self.place.as_ref().map(|place| place.line)
    }

    /// The column of the fault, in characters from 1, unless it concerns the whole file.
    pub fn column(&self) -> Option<usize> {
        self.place.as_ref().map(|place| place.column)
    }

    pub(super) fn offset(&self) -> Option<usize> {
        self.place.as_ref().map(|place| place.offset)
    }

    /// The place and the message, to follow a verb such as "fails".
    pub(crate) fn located(&self) -> String {
        match &self.place {
            Some(place) => {
                format!("at line {}, column {}: {}", place.line, place.column, self.message)
            }
            None => format!("as a whole: {}", self.message),
        }
    }

    /// The message and its place on one line, for the file whose printable name is `file`.
    pub(crate) fn summary(&self, file: &str) -> String {
        match &self.place {
            Some(place) => format!("{file}:{}:{}: {}", place.line, place.column, self.message),
            None => format!("{file}: {}", self.message),
        }
    }

    /// The whole report, from `error:` to a final line break, for the file named `file`.
    pub(crate) fn render(&self, file: &str) -> String {
        let mut report = Group::with_title(Level::ERROR.primary_title(&self.message));
        let mut origin = format!(" --> {file}");
        if let Some(Position { line, column, before, found, after, label, .. }) =
            self.place.as_deref()
        {
            let span = before.len()..before.len() + found.len();
            let excerpt = Snippet::source(format!("{before}{found}{after}\n")).line_start(*line);
            report =
                report.element(excerpt.annotation(AnnotationKind::Primary.span(span).label(label)));
            origin = format!("{:1$}--> {file}:{line}:{column}", "", line.to_string().len());
        }
        let report = report.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        // The excerpt is clipped already, so the renderer would give the wrong column for it.
        let text = Renderer::plain().term_width(usize::from(u16::MAX)).render(&[report]) + "\n";
        text.replacen('\n', &format!("\n{origin}\n"), 1) + &self.quoted
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "line {}, column {}: ", place.line, place.column)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// A word of the user's, clipped and escaped, for a message.
pub(crate) fn quote(word: &[u8]) -> String {
    format!("`{}`", head(word))
}

fn head(bytes: &[u8]) -> String {
    let text = readable(bytes);
    match text.char_indices().nth(CLIP) {
        Some((cut, _)) => shown(&text[..cut]) + "...",
        None => shown(&text),
    }
}

fn tail(bytes: &[u8]) -> String {
    let text = readable(bytes);
    match text.char_indices().nth_back(CLIP - 1) {
        Some((cut, _)) if cut > 0 => format!("...{}", shown(&text[cut..])),
        _ => shown(&text),
    }
}

fn shown(text: &str) -> String {
    printable(text.replace('\t', " ").as_bytes())
}
