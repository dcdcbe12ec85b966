//! Reads `data/`: the tests in their folders, and the cases that try the validators.

use std::mem;
use std::path::PathBuf;

use super::metadata::{Metadata, Version};
use super::settings::Settings;
use crate::package::finding::Finding;
use crate::package::probe::{Assertion, Probe};
use crate::package::program::JuryProgram;
use crate::package::reading::{Place, Read, Reading};
use crate::package::test::{Data, Disclosure, Test};
use crate::package::verdict::Verdict;
use crate::protocol::Tokens;

/// A folder of tests. `data/` itself is one.
pub(super) struct Folder {
    pub(super) place: Place,
    pub(super) settings: Settings,
    /// In the order of judging.
    pub(super) items: Vec<Item>,
}

pub(super) enum Item {
    Test(usize),
    Folder(Folder),
}

impl Folder {
    pub(super) fn folders(&self) -> impl Iterator<Item = &Self> {
        self.items.iter().filter_map(|item| match item {
            Item::Folder(folder) => Some(folder),
            Item::Test(_) => None,
        })
    }

    /// Whether this folder or one below it sets any of `keys` itself.
    pub(super) fn sets_any(&self, keys: &[&str]) -> bool {
        self.settings.own().is_some_and(|own| keys.iter().any(|key| own.get(key).is_some()))
            || self.folders().any(|folder| folder.sets_any(keys))
    }
}

/// What the files in a folder of `data/` are for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Sample,
    Secret,
    InvalidInput,
    InvalidAnswer,
    InvalidOutput,
    ValidOutput,
}

impl Purpose {
    fn of(folder: &str) -> Option<Self> {
        Some(match folder {
            "sample" => Self::Sample,
            "secret" => Self::Secret,
            "invalid_input" | "invalid_inputs" => Self::InvalidInput,
            "invalid_answer" | "invalid_answers" => Self::InvalidAnswer,
            "invalid_output" | "invalid_outputs" => Self::InvalidOutput,
            "valid_output" | "valid_outputs" => Self::ValidOutput,
            _ => return None,
        })
    }

    fn is_judged(self) -> bool {
        matches!(self, Self::Sample | Self::Secret)
    }
}

pub(super) struct DataReader<'a> {
    pub(super) reading: &'a mut Reading,
    pub(super) metadata: &'a Metadata,
    pub(super) validators: &'a [JuryProgram],
    pub(super) compares_tokens: bool,
    pub(super) tests: Vec<Test>,
    pub(super) probes: Vec<Probe>,
}

impl DataReader<'_> {
    pub(super) fn read(&mut self) -> Read<Folder> {
        let place = Place::new("data");
        let settings = Settings::default().of_folder(self.reading, self.metadata, &place)?;
        let mut items = Vec::new();
        for entry in self.reading.list(&place)? {
            match Purpose::of(&entry.name()) {
                Some(purpose) => {
                    let folder = self.folder(entry, &settings, purpose, &mut Vec::new())?;
                    items.extend(folder.map(Item::Folder));
                }
                None if self.reading.is_folder(&entry) || entry.extension() == "in" => {
                    let message = "is not used: tests belong in data/sample and data/secret";
                    self.reading.note(entry.warning(message));
                }
                None => {}
            }
        }
        if self.tests.is_empty() {
            return Err(place.error("holds no test with an input and an answer"));
        }
        if self.tests.iter().all(|test| test.is_sample) {
            self.reading.note(place.join("secret").error("holds no tests"));
        }
        Ok(Folder { place, settings, items })
    }

    /// The folder at `place`, unless it has no tests. `above` has the real paths of its parents.
    fn folder(
        &mut self,
        place: Place,
        inherited: &Settings,
        purpose: Purpose,
        above: &mut Vec<PathBuf>,
    ) -> Read<Option<Folder>> {
        let Some(real) = self.reading.resolve(&place)? else { return Ok(None) };
        if above.iter().any(|parent| parent.starts_with(&real)) {
            return Err(place.error("is a link to a folder that holds it"));
        }
        above.push(real);
        let settings = inherited.of_folder(self.reading, self.metadata, &place)?;
        let mut entries = self.reading.list(&place)?;
        entries.sort_by_cached_key(|file| {
            if file.extension() == "in" { file.stem() } else { file.name() }
        });
        let mut items = Vec::new();
        for entry in entries {
            let input = entry.with_extension("in");
            match (self.reading.is_folder(&entry), entry.extension()) {
                (true, "files") if self.metadata.version != Version::Legacy => {}
                (true, _) => {
                    items.extend(self.folder(entry, &settings, purpose, above)?.map(Item::Folder));
                }
                (_, "in") => items.extend(self.case(&entry, &settings, purpose)?.map(Item::Test)),
                (_, "ans") if self.reading.resolve(&input)?.is_none() => {
                    self.reading.note(entry.warning("is an answer with no input"));
                }
                (_, "")
                    if self.reading.is_link(&entry) && self.reading.resolve(&entry)?.is_none() =>
                {
                    self.leave_out(entry.error("is a link to nothing"), purpose);
                }
                _ => {}
            }
        }
        above.pop();
        if items.is_empty() && purpose == Purpose::Secret && !above.is_empty() {
            self.reading.note(place.warning("holds no tests"));
        }
        Ok((!items.is_empty()).then_some(Folder { place, settings, items }))
    }

    /// Reads the case whose input is at `place`, and gives its index if it is a test.
    fn case(&mut self, place: &Place, above: &Settings, purpose: Purpose) -> Read<Option<usize>> {
        let Some(input) = self.reading.data(place)? else {
            self.leave_out(place.error("is a link to nothing"), purpose);
            return Ok(None);
        };
        let mut test = self.test(place, input, above)?;
        test.is_sample = purpose == Purpose::Sample;
        let is_plain = !self.metadata.is_interactive && self.metadata.passes == 1;
        if test.answer.is_none() && purpose != Purpose::InvalidInput {
            if is_plain {
                self.leave_out(place.error("has no answer file"), purpose);
                return Ok(None);
            }
            self.reading.note(place.warning("has no answer file, so an empty one is used"));
            test.answer = Some(Data::Bytes([].into()));
        }
        let out = place.with_extension("out");
        let assertion = match purpose {
            Purpose::InvalidInput => Some((place.clone(), Assertion::InvalidInput)),
            Purpose::InvalidAnswer => Some((place.with_extension("ans"), Assertion::InvalidAnswer)),
            Purpose::InvalidOutput => self.output(out, Verdict::WrongAnswer)?,
            Purpose::ValidOutput => self.output(out, Verdict::Accepted)?,
            Purpose::Sample if is_plain => match self.shown_output(place)? {
                Some(shown) => self.output(shown, Verdict::Accepted)?,
                None => None,
            },
            Purpose::Sample | Purpose::Secret => None,
        };
        if matches!(purpose, Purpose::InvalidOutput | Purpose::ValidOutput) {
            self.probes.push(Probe {
                path: place.shown(),
                test: test.clone(),
                assertion: Assertion::ValidInput,
            });
        }
        if let Some((file, assertion)) = assertion {
            self.probes.push(Probe { path: file.shown(), test: test.clone(), assertion });
        }
        Ok(purpose.is_judged().then(|| {
            self.tests.push(test);
            self.tests.len() - 1
        }))
    }

    fn leave_out(&mut self, why: Finding, purpose: Purpose) {
        if purpose.is_judged() { self.reading.lose_test(why) } else { self.reading.note(why) }
    }

    /// The output that the statement shows for the sample at `input`, which the checker must accept.
    /// There is none if the statement shows an `.ans.statement`, which may be any text.
    fn shown_output(&self, input: &Place) -> Read<Option<Place>> {
        let exists =
            |extension| Ok(self.reading.resolve(&input.with_extension(extension))?.is_some());
        Ok(if self.metadata.version != Version::Legacy && exists("out")? {
            Some(input.with_extension("out"))
        } else {
            (!exists("ans.statement")?).then(|| input.with_extension("ans"))
        })
    }

    fn output(&mut self, place: Place, verdict: Verdict) -> Read<Option<(Place, Assertion)>> {
        let output = self.reading.data(&place)?;
        if output.is_none() {
            self.reading.note(place.error("is missing"));
        }
        Ok(output.map(|output| (place, Assertion::Output { output, verdict })))
    }

    fn disclosure(&self, input: &Place, settings: &Settings) -> Read<Disclosure> {
        // A file that is only shown must not keep anybody from being judged.
        let shown = |extension| self.reading.data(&input.with_extension(extension)).ok().flatten();
        let output = || shown("out").filter(|_| self.metadata.version != Version::Legacy);
        Ok(Disclosure {
            full_feedback: settings.full_feedback()?,
            input: shown("in.statement"),
            answer: shown("ans.statement").or_else(output),
            interaction: shown("interaction"),
        })
    }

    fn test(&mut self, place: &Place, input: Data, above: &Settings) -> Read<Test> {
        let answer = self.reading.data(&place.with_extension("ans"))?;
        let name = place.shown_below_top();
        let mut test = Test::new(&name[..name.len() - ".in".len()], place.shown(), input, answer);
        let settings = above.of_test(self.reading, self.metadata, place)?;
        test.args = settings.args()?;
        test.disclosure = self.disclosure(place, &settings)?;
        for validator in self.validators {
            test.validator_args
                .push([settings.validator_args(validator)?, settings.args()?].concat());
        }
        let own_args = settings.checker_args();
        test.checker_args = self.metadata.checker_args.clone();
        test.checker_args.extend(own_args.map_or(Ok(Vec::new()), |args| args.words())?);
        if self.compares_tokens {
            let tokens = Tokens::from_kattis_flags(&mem::take(&mut test.checker_args));
            test.tokens = Some(tokens.map_err(|why| match own_args {
                Some(args) => args.error(why),
                None => Place::new("problem.yaml").error(why),
            })?);
        }
        let files = place.with_extension("files");
        if self.metadata.version != Version::Legacy && self.reading.is_folder(&files) {
            self.reading.files(&files)?;
            test.files = Some(self.reading.path(&files));
        }
        Ok(test)
    }
}
