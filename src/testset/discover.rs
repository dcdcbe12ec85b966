//! Finds the tests in files, folders and archives, and accounts for every other file there.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::archive::NamesEncoding;
use super::archive::{self, ArchiveError, Format, Spill, is_document};
use super::error::Error;
use super::findings::{Findings, FoundFile, is_compiled};
use super::layout;
use super::listing::{self, FileCount, Listing, entries_of};
use super::pairing::Patterns;
use super::pairing::{self, Fate, Origin};
use super::root::{Root, RootKind};
use super::set::TestSet;
use super::source::Source;
use crate::text::printable;

/// How many archives may lie one inside the other.
const DEEPEST: usize = 4;

/// The files that mark the top of a Kattis, Polygon or CMS package.
const PACKAGE_FILES: [&str; 3] = ["problem.yaml", "problem.xml", "task.yaml"];

/// What a caller may choose about the reading of a set.
#[derive(Clone)]
pub(crate) struct Options {
    pub(crate) patterns: Patterns,
    /// The encoding of names in archives that do not say. With none, it is detected.
    pub(crate) names_encoding: Option<NamesEncoding>,
    /// The most bytes that archives may be unpacked to on disk, all together.
    pub(crate) unpack_limit: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { patterns: Patterns::Inferred, names_encoding: None, unpack_limit: 8 << 30 }
    }
}

/// The tests in these files, folders and archives, each once, and what else was there.
pub(crate) fn discover(paths: &[PathBuf], options: &Options) -> Result<TestSet, Error> {
    let roots = Root::resolve_all(paths)?;
    let mut search = Search {
        options,
        findings: Findings::default(),
        spill: Spill::new(options.unpack_limit),
        count: FileCount::default(),
    };
    // A file that is reached in two ways keeps the longer name, so the outermost folders go first.
    let (lone, mut containers): (Vec<_>, Vec<_>) =
        roots.iter().partition(|root| root.kind == RootKind::File);
    containers.sort_by_key(|root| root.path.iter().count());
    search.containers(
        containers.into_iter().map(|root| (root, Source::file(&root.path), 0)).collect(),
    )?;
    search.lone_files(&lone)?;
    Ok(search.findings.finish(roots))
}

/// The files and folders from which the set at `path` may take its tests: that path, and the
/// answers beside it.
pub(crate) fn places(path: &Path) -> Vec<PathBuf> {
    let roots = Root::resolve_all(&[path.to_owned()]).unwrap_or_default();
    let mut places = vec![path.to_owned()];
    for root in roots {
        let mut folder = &*root.path;
        if root.kind == RootKind::File {
            places.extend(layout::answers(folder, &layout::ROWS, Path::is_file));
            folder = folder.parent().unwrap_or(folder);
        }
        places.extend(answer_folders_beside(folder).unwrap_or_default());
    }
    places
}

/// The folders such as `output` that lie beside a `folder` such as `input`.
fn answer_folders_beside(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let parent = folder.parent().filter(|_| folder.file_name().is_some_and(pairing::names_inputs));
    let mut siblings = parent.map_or(Ok(Vec::new()), entries_of)?;
    siblings.retain(|path| path.file_name().is_some_and(pairing::names_answers) && path.is_dir());
    siblings.sort();
    Ok(siblings)
}

struct Search<'a> {
    options: &'a Options,
    findings: Findings,
    spill: Spill,
    count: FileCount,
}

impl Search<'_> {
    /// Searches folders and archives, each given with the number of archives that it lies in. Their
    /// files are paired together, since inputs may be in one and answers in another.
    fn containers(&mut self, roots: Vec<(&Root, Source, usize)>) -> Result<(), Error> {
        let (mut files, mut depths, mut given) = (Vec::new(), Vec::new(), Vec::new());
        for (root, source, depth) in roots {
            let (listing, depth) = match root.kind {
                RootKind::Archive(format) => (self.open(root, &source, format, depth)?, depth + 1),
                _ => (Listing::of_folder(&root.path, &mut self.count)?, depth),
            };
            let mut found = self.sift(root, listing);
            if given.iter().any(|outer: &&Root| root.path.starts_with(&outer.path)) {
                drop_known(&mut found, &files);
            }
            files.append(&mut found);
            depths.resize(files.len(), depth);
            given.extend(root.is_folder().then_some(root));
        }
        for root in given {
            let mut neighbours = self.sibling_answers(root)?;
            drop_known(&mut neighbours, &files);
            files.append(&mut neighbours);
        }

        let fates = self.findings.pair(&files, &self.options.patterns)?;
        let inner: Vec<_> = (archives_among(&files, &fates)?.into_iter())
            .map(|(index, format)| (files[index].root.inner(&files[index].path, format), index))
            .collect();
        if inner.is_empty() {
            return Ok(());
        }
        let inner =
            inner.iter().map(|(root, index)| (root, files[*index].source.clone(), depths[*index]));
        self.containers(inner.collect())
    }

    fn open(
        &mut self,
        root: &Root,
        source: &Source,
        format: Format,
        depth: usize,
    ) -> Result<Listing, Error> {
        if self.findings.is_used(&root.path) {
            return Ok(Listing::default());
        }
        self.findings.mark_used(&root.path);
        let content = if depth < DEEPEST {
            source.content()
        } else {
            Err(ArchiveError::Archive(format!("archives are opened no more than {DEEPEST} deep")))
        };
        let opened = content.and_then(|content| {
            let encoding = self.options.names_encoding;
            archive::open(content, format, encoding, &mut self.spill, &mut |_, _| true)
        });
        let tree = match opened {
            Ok(tree) => tree,
            Err(ArchiveError::Machine(reason)) => return Err(Error::machine(reason)),
            Err(ArchiveError::Archive(reason)) => {
                self.findings.add_unreadable(root, &root.path, reason);
                return Ok(Listing::default());
            }
        };
        for name in &tree.outside {
            let reason = format!("the entry points outside the {}", format.noun());
            let test = self.findings.add_unreadable(root, &root.path, reason);
            test.name = format!("{}/{}", test.name, printable(name.as_bytes()));
        }
        self.findings.warnings.extend(tree.guessed.map(|encoding| {
            let name = root.label();
            format!("the names in {name} were read as {encoding}; --names-encoding chooses another")
        }));
        Listing::of_archive(&root.path, &tree, &mut self.count)
    }

    /// Records what in `listing` cannot be a part of a test, and returns the rest.
    fn sift<'r>(&mut self, root: &'r Root, listing: Listing) -> Vec<FoundFile<'r>> {
        for (path, reason) in listing.skipped {
            self.findings.skip(root, &path, reason);
        }
        for (path, reason) in listing.unreadable {
            self.findings.add_unreadable(root, &path, reason);
        }
        for link in listing.outside_links {
            self.findings.add_outside_link(root, link);
        }
        let mut files = Vec::with_capacity(listing.files.len());
        for (path, source) in listing.files {
            if layout::may_be_counterexample(&path)
                && layout::is_counterexample(&root.visible(&path))
            {
                self.findings.skip(root, &path, "a test of a validator or checker");
            } else {
                files.push(FoundFile { root, path, source, origin: Origin::Found });
            }
        }
        files
    }

    /// The files of a folder such as `output` that lies beside a given folder such as `input`.
    fn sibling_answers<'r>(&mut self, root: &'r Root) -> Result<Vec<FoundFile<'r>>, Error> {
        let mut files = Vec::new();
        for path in answer_folders_beside(&root.path)? {
            let found = Listing::of_folder(&path, &mut self.count)?.files.into_iter();
            // In an output folder, the files below the top are our own answers.
            let is_ours = listing::is_output(&path);
            let found = found.filter(|(file, _)| !is_ours || file.parent() == Some(&path));
            let origin = Origin::Neighbour;
            files.extend(found.map(|(path, source)| FoundFile { root, path, source, origin }));
        }
        Ok(files)
    }

    /// Pairs the files that were given by their own paths, with each other or with answers nearby.
    fn lone_files(&mut self, roots: &[&Root]) -> Result<(), Error> {
        let file = |root, path: PathBuf, origin| FoundFile {
            root,
            source: Source::file(&path),
            path,
            origin,
        };
        let new = roots.iter().filter(|root| !self.findings.is_used(&root.path));
        let mut files: Vec<_> =
            new.map(|&root| file(root, root.path.clone(), Origin::Named)).collect();
        let mut neighbours = Vec::new();
        for FoundFile { root, path, .. } in &files {
            let answers = layout::answers(path, &layout::ROWS, Path::is_file);
            neighbours.extend(answers.map(|path| file(*root, path, Origin::Neighbour)));
        }
        drop_known(&mut neighbours, &files);
        files.append(&mut neighbours);
        self.findings.pair(&files, &self.options.patterns)?;

        let named: HashSet<_> = roots.iter().map(|root| root.path.as_path()).collect();
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for input in self.findings.unanswered().filter_map(|path| named.get(path).copied()) {
            by_folder.entry(input.parent().unwrap_or(input)).or_default().push(input);
        }
        let mut nearby = Findings::default();
        for (folder, inputs) in by_folder {
            self.pair_nearby(folder, &inputs, &mut nearby)?;
        }
        self.findings.take_answers(nearby);
        Ok(())
    }

    /// Pairs `inputs` with the answers that they would get if their `folder` had been given.
    fn pair_nearby(
        &mut self,
        folder: &Path,
        inputs: &[&Path],
        findings: &mut Findings,
    ) -> Result<(), Error> {
        let roots = Root::resolve_all(&[folder.to_owned()])?;
        let root = &roots[0];
        let file =
            |path: PathBuf, origin| FoundFile { root, source: Source::file(&path), path, origin };
        let beside = entries_of(folder)?.into_iter();
        let beside = beside.filter(|path| !path.file_name().is_some_and(layout::is_litter));
        let mut files: Vec<_> = beside.map(|path| file(path, Origin::Neighbour)).collect();
        files.append(&mut self.sibling_answers(root)?);
        // Our own answers to lone files lie at the top of an output folder.
        let is_ours = |file: &FoundFile| file.path.parent().is_some_and(listing::is_output);
        let is_free =
            |file: &FoundFile| file.source.fault().is_none() && !self.findings.is_used(&file.path);
        files.retain(|file| is_free(file) && !is_ours(file) && !is_compiled(file));
        files.extend(inputs.iter().map(|&input| file(input.to_owned(), Origin::Named)));
        findings.pair(&files, &self.options.patterns).map(drop)
    }
}

/// Leaves in `new` one of each file that is not among `known`.
fn drop_known(new: &mut Vec<FoundFile>, known: &[FoundFile]) {
    if !new.is_empty() {
        let mut seen: HashSet<_> = known.iter().map(|file| file.path.clone()).collect();
        new.retain(|file| seen.insert(file.path.clone()));
    }
}

/// The archives that should be opened. One that lies beside loose tests, or in their package, is
/// most likely a copy of them or an attachment.
fn archives_among(files: &[FoundFile], fates: &[Fate]) -> Result<Vec<(usize, Format)>, Error> {
    let with_fates = || files.iter().zip(fates).filter(|(file, _)| file.origin == Origin::Found);
    if !with_fates().any(|(_, &fate)| fate == Fate::Spare) {
        return Ok(Vec::new());
    }
    let mut above_tests = HashSet::new();
    for (file, _) in with_fates().filter(|(_, fate)| matches!(fate, Fate::Test { .. })) {
        for folder in file.path.ancestors().skip(1) {
            if !above_tests.insert(folder.as_os_str()) {
                break;
            }
        }
    }
    let has_tests = |folder: &Path| above_tests.contains(folder.as_os_str());
    let is_package_file = |path: &&Path| PACKAGE_FILES.iter().any(|name| path.ends_with(name));
    let spare = || with_fates().filter(|(_, fate)| **fate == Fate::Spare);
    let tops = spare().map(|(file, _)| file.path.as_path()).filter(is_package_file);
    let packages: HashSet<_> = tops.filter_map(Path::parent).filter(|top| has_tests(top)).collect();

    let is_apart = |path: &Path| {
        !path.parent().is_some_and(has_tests)
            && !path.ancestors().any(|folder| packages.contains(folder))
    };
    let archive = |(index, (file, fate)): (usize, (&FoundFile, &Fate))| {
        let is_spare = *fate == Fate::Spare && file.origin == Origin::Found;
        let may_open = is_spare && !is_document(&file.path) && is_apart(&file.path);
        let format = may_open.then(|| file.source.format_at(&file.path))?.transpose()?;
        Some(format.map(|format| (index, format)))
    };
    let archives = files.iter().zip(fates).enumerate().filter_map(archive);
    let mut archives = archives.collect::<Result<Vec<_>, _>>()?;
    // The limits are shared, so the order decides which archive meets them.
    archives.sort_by_key(|&(index, _)| &files[index].path);
    Ok(archives)
}
