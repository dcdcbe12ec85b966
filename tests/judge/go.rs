//! That Go's library is compiled once, and that no build can leave anything for another.

use std::path::PathBuf;

use super::*;

/// Stands in for `go build`. Its programs print what its cache held, or `cold` if that was empty.
const COMPILER: &str = r#"
cache=$HOME/.cache/go-build/0a
how=$(cat "$cache/fmt-d") || how=cold
mkdir -p "$cache" && echo "from ${2##*/}" >"$cache/fmt-d"
grep -q mistake "$2" && echo "a mistake $how" && exit 1
printf '#!/bin/sh\necho %s' "$how" >solverd-program
chmod +x solverd-program"#;

const CONFIG: &str = "languages.go.compile = ['./go', 'build', '{source}']\n";

/// Judges new solutions with these `sources` on two workers, and says how each was built.
fn builds(workdir: &Workdir, sources: &[&str]) -> Vec<String> {
    header::builds_of(workdir, "go", sources, 2)
}

fn with_compiler(keys: &str) -> Workdir {
    let workdir = with_sum(&[("c.toml", &format!("{CONFIG}{keys}"))]);
    workdir.script("go", COMPILER);
    workdir
}

/// The files of the cache that Go has named as compiled packages.
fn packages(workdir: &Workdir) -> Vec<PathBuf> {
    let names = workdir.files(".cache").into_iter().filter(|name| name.ends_with("-d"));
    names.map(|name| workdir.path(".cache").join(name)).collect()
}

#[test]
fn every_build_starts_from_the_library_whatever_the_last_one_wrote() {
    for mode in ["required", "off"] {
        let workdir = with_compiler(&format!("judge.sandbox = '{mode}'"));
        assert_eq!(builds(&workdir, &[""; 4]), ["from library.go"; 4]);
        assert_eq!(
            builds(&workdir, &["mistake", ""]),
            ["a mistake from library.go", "from library.go"]
        );
    }
}

#[test]
fn a_damaged_library_is_made_again_and_a_small_cache_gets_none() {
    let workdir = with_compiler("");
    builds(&workdir, &[""]);
    fs::write(&packages(&workdir)[0], "from a bad disk\n").unwrap();
    assert_eq!(builds(&workdir, &[""]), ["from library.go"]);

    assert_eq!(builds(&with_compiler("judge.cache_size = '100 MiB'"), &[""]), ["cold"]);
}

/// With `-trimpath`, even a Go that comes with a compiled library compiles its own. `-v` names each
/// package that is compiled, above the error.
#[test]
#[ignore = "needs Go"]
fn go_compiles_only_the_solution_and_the_packages_that_are_rare() {
    let compile =
        "languages.go.compile = ['go', 'build', '-trimpath', '-v', '-o', '{program}', '{source}']";
    let workdir = with_sum(&[("c.toml", compile)]);
    let program = |package: &str, value: &str| {
        format!(
            "package main\nimport (\"fmt\"; _ \"{package}\")\nfunc main() {{ fmt.Println({value}) }}\n"
        )
    };
    let sources = [program("sort", "7"), program("sort", "x"), program("container/ring", "x")];
    let said = builds(&workdir, &sources.each_ref().map(String::as_str));
    let compiled = |said: &str| said.lines().take_while(|line| !line.starts_with('#')).count();
    assert_eq!(said[0], "7");
    assert_eq!([compiled(&said[1]), compiled(&said[2])], [1, 2], "{said:?}");
}

#[test]
#[ignore = "needs Go"]
fn a_package_that_is_not_main_does_not_compile() {
    let workdir = with_sum(&[("a.go", "package sum\nfunc main() {}\n")]);
    assert_eq!(verdicts(&judge(&workdir, "a.go --tests sum", 1)), ["a.go CE"]);
}
