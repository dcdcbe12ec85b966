//! Tells whose a solution is: its name, less the problem's name and the extension.

use std::path::Path;

use super::hand_ins::HandIn;
use crate::testset::has_archive_extension;
use crate::text::{printable, readable};

const SEPARATORS: [char; 4] = [' ', '-', '_', '.'];
/// What a file in an author's own folder is often called.
const NOBODY: [&str; 6] = ["main", "solution", "sol", "program", "task", "source"];

/// `names_problem` says whether a text is, as a whole, a name of the solution's problem.
pub(super) fn author(hand_in: &HandIn, names_problem: impl Fn(&str) -> bool) -> String {
    let is_file = !hand_in.program.path.is_dir();
    let parts = |path: &Path| {
        let path = if is_file { path.with_extension("") } else { path.to_owned() };
        let parts =
            path.iter().map(|part| without_archive_extension(&readable(part.as_encoded_bytes())));
        let mut parts: Vec<_> =
            parts.map(|part| without_problem(without_copy_number(&part), &names_problem)).collect();
        parts.retain(|part| !part.is_empty());
        if parts.len() > 1 {
            parts.pop_if(|last| NOBODY.contains(&&*last.to_lowercase()));
        }
        // `anna.zip` often holds a folder `anna`.
        parts.dedup();
        parts
    };
    let author = match parts(&hand_in.name).join("/") {
        // The name may be only the problem's, as when `anna/sum.cpp` was given by itself.
        author if author.is_empty() => parts(&hand_in.whole_path).pop(),
        author => Some(author),
    };
    let stem = || hand_in.name.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    printable(author.unwrap_or_else(stem).as_bytes())
}

fn without_archive_extension(mut name: &str) -> String {
    while let Some((stem, _)) = name.rsplit_once('.')
        && has_archive_extension(name.as_ref())
    {
        name = stem;
    }
    name.to_owned()
}

/// A browser saves a second `anna.c` as `anna (1).c`.
fn without_copy_number(name: &str) -> &str {
    let split = name.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    split
        .filter(|(_, number)| number.parse::<u8>().is_ok())
        .map_or(name, |(stem, _)| stem.trim_end())
}

/// `part` without the longest run of whole words that names the problem.
fn without_problem(part: &str, names_problem: impl Fn(&str) -> bool) -> String {
    let is_edge = |&at: &usize| {
        let both =
            |kind: fn(char) -> bool| part[..at].ends_with(kind) && part[at..].starts_with(kind);
        !both(char::is_alphabetic) && !both(char::is_numeric)
    };
    let edges: Vec<_> =
        (0..=part.len()).filter(|&at| part.is_char_boundary(at)).filter(is_edge).collect();
    let spans = edges.iter().flat_map(|&start| edges.iter().map(move |&end| start..end));
    let named = spans.filter(|span| !span.is_empty() && names_problem(&part[span.clone()]));
    let Some(span) = named.max_by_key(|span| span.len()) else { return part.to_owned() };
    let rest = [part[..span.start].trim_end_matches(SEPARATORS), &part[span.end..]].concat();
    rest.trim_matches(SEPARATORS).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::Program;

    #[test]
    fn the_author_is_what_the_problems_name_leaves() {
        for (name, expected) in [
            ("anna/clubs.cpp", "anna"),
            ("clubs/anna.cpp", "anna"),
            ("anna-clubs.cpp", "anna"),
            ("Clubs_Анна Коваль.PY", "Анна Коваль"),
            ("9b/anna-clubs-k.cpp", "9b/anna-k"),
            ("anna.tar.gz/anna/clubs.cpp", "anna"),
            ("anna/clubs (1).cpp", "anna"),
            ("anna/Main.java", "anna"),
            ("clubs/main.cpp", "main"),
            ("nightclubs.cpp", "nightclubs"),
            ("clubs.cpp", "given"),
        ] {
            let (whole_path, program) = (Path::new("given").join(name), Program::default());
            let hand_in = HandIn { name: name.into(), whole_path, program, is_on_disk: true };
            assert_eq!(author(&hand_in, |word| word.eq_ignore_ascii_case("clubs")), expected);
        }
    }
}
