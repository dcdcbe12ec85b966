//! A YAML file as a tree whose every node knows its place, so that any fault gets a caret.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{DuplicateKeyPolicy, Location, Spanned, UserMessageFormatter};

use crate::package::finding::{Finding, Level};
use crate::package::reading::{Place, Read};
use crate::text::quote;

/// A node of a YAML file.
#[derive(Clone)]
pub(super) struct Yaml {
    file: Rc<File>,
    span: Range<usize>,
    value: Rc<Value>,
}

struct File {
    path: String,
    text: String,
}

enum Value {
    Null,
    /// A number or a truth value is kept as it was written, since it may be meant as a word.
    Scalar(String),
    List(Vec<Yaml>),
    Map(Vec<(Yaml, Yaml)>),
}

impl Yaml {
    /// Parses a file that holds a map, or nothing.
    pub(super) fn parse(place: &Place, text: String) -> Read<Self> {
        let file = Rc::new(File { path: place.shown(), text });
        // The tools that packages are made with take the last of two equal keys.
        let options = serde_saphyr::options! {
            duplicate_keys: DuplicateKeyPolicy::LastWins,
            with_snippet: false,
        };
        match serde_saphyr::from_str_with_options::<Spanned<Parsed>>(&file.text, options) {
            Ok(parsed) => {
                let root = Self::new(&file, parsed);
                root.entries()?;
                Ok(root)
            }
            Err(error) => {
                let message = error.render_with_formatter(&UserMessageFormatter);
                let message = message.split(" at line ").next().unwrap_or_default();
                let span = error.location().map_or(0..0, |at| span_of(&file.text, at));
                let message = format!("this is not valid YAML: {message}");
                Err(Finding::error_at(file.path.clone(), &file.text, span, &message))
            }
        }
    }

    fn new(file: &Rc<File>, parsed: Spanned<Parsed>) -> Self {
        let span = span_of(&file.text, parsed.defined);
        let node = |parsed| Self::new(file, parsed);
        let value = match parsed.value {
            Parsed::Null => Value::Null,
            Parsed::Text(text) => Value::Scalar(text),
            Parsed::Plain => Value::Scalar(file.text.get(span.clone()).unwrap_or("").to_owned()),
            Parsed::List(items) => Value::List(items.into_iter().map(node).collect()),
            Parsed::Map(map) => {
                Value::Map(map.into_iter().map(|(key, value)| (node(key), node(value))).collect())
            }
        };
        Self { file: file.clone(), span, value: Rc::new(value) }
    }

    pub(super) fn error(&self, message: impl AsRef<str>) -> Finding {
        let File { path, text } = &*self.file;
        Finding::error_at(path.clone(), text, self.span.clone(), message.as_ref())
    }

    pub(super) fn warning(&self, message: impl AsRef<str>) -> Finding {
        Finding { level: Level::Warning, ..self.error(message) }
    }

    /// The error that this is not `what` it should be.
    pub(super) fn expected(&self, what: &str) -> Finding {
        let found = match &*self.value {
            Value::Null => "nothing".to_owned(),
            Value::Scalar(text) => quote(text.as_bytes()),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub(super) fn is_map(&self) -> bool {
        matches!(*self.value, Value::Map(_))
    }

    pub(super) fn entries(&self) -> Read<&[(Self, Self)]> {
        match &*self.value {
            Value::Map(entries) => Ok(entries),
            Value::Null => Ok(&[]),
            _ => Err(self.expected("keys with values")),
        }
    }

    /// The value of `key`, if this is a map that gives it one.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let mut entries = self.entries().ok()?.iter();
        let (_, value) = entries.rfind(|(name, _)| name.text().is_ok_and(|name| name == key))?;
        (!matches!(*value.value, Value::Null)).then_some(value)
    }

    /// What `read` makes of the value of `key`.
    pub(super) fn read<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Self) -> Read<T>,
    ) -> Read<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// A finding for each key that is in none of the lists of `known` ones.
    pub(super) fn unknown_keys(&self, known: &[&[&str]], level: Level) -> Read<Vec<Finding>> {
        let mut findings = Vec::new();
        for (key, _) in self.entries()? {
            let name = key.text()?;
            if !known.iter().any(|known| known.contains(&name)) {
                let message = format!("the key {} is unknown here", quote(name.as_bytes()));
                findings.push(Finding { level, ..key.error(message) });
            }
        }
        Ok(findings)
    }

    pub(super) fn text(&self) -> Read<&str> {
        match &*self.value {
            Value::Scalar(text) if !text.contains('\0') => Ok(text),
            _ => Err(self.expected("a text")),
        }
    }

    /// The items of a list. Anything else is a list of one.
    pub(super) fn items(&self) -> &[Self] {
        match &*self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The items of a list, or the words of a text.
    pub(super) fn words(&self) -> Read<Vec<String>> {
        match &*self.value {
            Value::Scalar(_) => Ok(self.text()?.split_whitespace().map(str::to_owned).collect()),
            Value::Map(_) => Err(self.expected("a list of words")),
            _ => self.items().iter().map(|item| item.text().map(str::to_owned)).collect(),
        }
    }

    pub(super) fn number(&self) -> Read<f64> {
        let number = self.text().ok().and_then(|text| text.trim().parse::<f64>().ok());
        number.filter(|number| number.is_finite()).ok_or_else(|| self.expected("a number"))
    }

    /// A number above 0, and small enough for any limit.
    pub(super) fn positive(&self) -> Read<f64> {
        let number = self.number().ok().filter(|number| (1e-6..=1e6).contains(number));
        number.ok_or_else(|| self.expected("a number above 0 and at most 1000000"))
    }

    /// The value that goes with this word.
    pub(super) fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Read<T> {
        let text = self.text().unwrap_or_default();
        let choice = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
        choice.map(|choice| choice.1).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| format!("`{word}`")).collect();
            self.expected(&words.join(" or "))
        })
    }
}

fn span_of(text: &str, location: Location) -> Range<usize> {
    let span = location.span();
    if let Some((start, length)) = span.byte_offset().zip(span.byte_len()) {
        return start as usize..(start + length) as usize;
    }
    let start = text.char_indices().nth(span.offset() as usize).map_or(text.len(), |(at, _)| at);
    start..start
}

/// What serde gives, before it is tied to its file.
enum Parsed {
    Null,
    Text(String),
    Plain,
    List(Vec<Spanned<Parsed>>),
    Map(Vec<(Spanned<Parsed>, Spanned<Parsed>)>),
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Null)
    }
}

impl<'de> Visitor<'de> for Parsed {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self::Null)
    }

    fn visit_none<E>(self) -> Result<Self, E> {
        Ok(Self::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(Self::Plain)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(Self::Plain)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(Self::Plain)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(Self::Plain)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Self::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Self::Map)
    }
}
