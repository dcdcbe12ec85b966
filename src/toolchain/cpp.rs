//! Tells which C++ programs can be compiled by a quicker way without a change in their meaning.

use std::path::Path;

use super::Language;
use super::recognise::Prepared;

/// The header with the whole standard library. Reading it is most of a usual solution's build.
pub(super) const WHOLE_LIBRARY: &str = "bits/stdc++.h";

/// Whether the program means the same if [`WHOLE_LIBRARY`] is read before each of its sources.
pub(super) fn can_use_precompiled_header(prepared: &Prepared) -> bool {
    let Prepared { language, files, layout, .. } = prepared;
    // Any other file of the program's could take the place of one of the library's.
    let has_only_sources = files.0.len() == layout.sources.len();
    has_plain_cpp_compiler(language)
        && has_only_sources
        && files.0.values().all(|text| str::from_utf8(text).is_ok_and(opens_with_whole_library))
}

/// Whether the compiler is called like `g++` or `clang++`, with flags that bring in no other file
/// and choose no other language.
pub(super) fn has_plain_cpp_compiler(language: &Language) -> bool {
    let Some((compiler, flags)) = language.compile.split_first() else { return false };
    let is_special = |flag: &String| {
        flag.contains('/') || ["-i", "--i", "-x", "@"].iter().any(|start| flag.starts_with(start))
    };
    Path::new(compiler).file_name().is_some_and(|name| name.to_string_lossy().contains("++"))
        && !flags.iter().any(is_special)
}

/// Whether only comments come before the `#include`. A macro or a pragma would change the library.
fn opens_with_whole_library(source: &str) -> bool {
    let code = after_comments(source);
    // A backslash joins two lines, and so can move the end of a comment. `??/` is an old one.
    let is_joined = |line: &str| ["\\", "??/"].iter().any(|end| line.trim_end().ends_with(end));
    let has_joined_lines = source[..source.len() - code.len()].split(['\n', '\r']).any(is_joined);
    let included = after_word(code, "#").and_then(|rest| after_word(rest, "include"));
    let spellings = [format!("<{WHOLE_LIBRARY}>"), format!("\"{WHOLE_LIBRARY}\"")];
    !has_joined_lines
        && included.is_some_and(|name| spellings.iter().any(|spelling| name.starts_with(spelling)))
}

fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        let after = match text.split_at_checked(2) {
            Some(("//", rest)) => rest.split_once(['\n', '\r']),
            Some(("/*", rest)) => rest.split_once("*/"),
            _ => None,
        };
        let Some((_, rest)) = after else { return text };
        text = rest;
    }
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    Some(text.strip_prefix(word)?.trim_start_matches([' ', '\t']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_spaces_may_come_before_the_include() {
        for source in [
            "#include <bits/stdc++.h>\n#define int long long",
            "#include<bits/stdc++.h>",
            "\r\n # include \"bits/stdc++.h\" // all of it",
            "// Анна\r\n/* #define a\n * \\o/ */ /**/\n#include <bits/stdc++.h>",
        ] {
            assert!(opens_with_whole_library(source), "{source:?}");
        }
    }

    #[test]
    fn nothing_else_may() {
        for before in [
            "#define _GLIBCXX_DEBUG\n",
            "#define int long long\n",
            "#pragma GCC optimize(\"O3\")\n",
            "#include <vector>\n",
            "#if 0\n",
            "int y1;\n",
            "// ",
            "/* ",
            "/*/\n",
            "// \\\n",
            "// \\ \r\n",
            "// ??/\n",
            "// a\r#define NDEBUG\n",
            "/* *\\\n/\n#define NDEBUG /* */\n",
        ] {
            let source = format!("{before}#include <bits/stdc++.h>\n");
            assert!(!opens_with_whole_library(&source), "{source:?}");
        }
        assert!(!opens_with_whole_library("#include <bits/stdc++.hpp>"));
    }
}
