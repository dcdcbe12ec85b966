//! When `bits/stdc++.h` is precompiled, and that no verdict depends on it.

use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::*;

/// Stands in for g++. Its programs print what their header held, or `plain` if they had none.
const COMPILER: &str = r#"
case "$1" in
-c) echo header >solverd-program; exit ;;
-include) how=$(cat "$2.gch") && ! grep -q unsuited solution.cpp || exit 1 ;;
*) how=plain ;;
esac
grep -q mistake solution.cpp && echo "a $how mistake" && exit 1
grep -q nosy solution.cpp && cat "${2%/*}"/../../*/files/solution.cpp >/dev/null && how=nosy
printf '#!/bin/sh\necho %s' "$how" >solverd-program
chmod +x solverd-program"#;

const CONFIG: &str = "languages.cpp.compile = ['./fake++', '{source}']\n";
const INCLUDE: &str = "#include <bits/stdc++.h>\n";

fn with_compiler() -> Workdir {
    let workdir = with_sum(&[("c.toml", CONFIG)]);
    workdir.script("fake++", COMPILER);
    workdir
}

/// Judges a new class of `count` different copies of `source`, and says how each was built.
fn builds(workdir: &Workdir, count: usize, source: &str) -> Vec<String> {
    builds_of(workdir, "cpp", &vec![source; count], 1)
}

/// What each of a new class of `sources` prints, or else why it does not compile.
pub(super) fn builds_of(
    workdir: &Workdir,
    extension: &str,
    sources: &[&str],
    workers: usize,
) -> Vec<String> {
    let class = tempfile::Builder::new().prefix("class").tempdir_in(workdir.path("")).unwrap();
    let name = class.path().file_name().unwrap().to_str().unwrap();
    for (number, source) in sources.iter().enumerate() {
        workdir
            .write(format!("{name}/{number}.{extension}"), format!("{source}// {name} {number}"));
    }
    let args = format!("{name} --tests sum/1.in --config c.toml --workers {workers}");
    let judgement = judge(workdir, &args, 1);
    let said = |it: &Value| {
        it["tests"][0]["output"].as_str().or(it["reason"].as_str()).unwrap().trim().to_owned()
    };
    judgement["solutions"].as_array().unwrap().iter().map(said).collect()
}

fn headers(workdir: &Workdir) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(workdir.path("")).into_iter().flatten();
    files.map(|file| file.into_path()).filter(|path| path.ends_with("library.gch")).collect()
}

#[test]
fn a_class_gets_a_header_that_later_solutions_share_and_a_few_solutions_get_none() {
    let workdir = with_compiler();
    assert_eq!(builds(&workdir, 3, INCLUDE), ["plain"; 3]);
    assert_eq!(builds(&workdir, 4, INCLUDE), ["header"; 4]);
    assert_eq!(builds(&workdir, 1, INCLUDE), ["header"]);
}

#[test]
fn solutions_that_are_dropped_one_by_one_earn_a_header() {
    let workdir = with_compiler();
    let keys = "watch.solutions = true\nwatch.settle = '1ms'\nproblems.sum.tests = 'sum'";
    workdir.write("config.toml", format!("{CONFIG}{keys}"));
    let daemon = daemon::Daemon::start(&workdir);
    let has_header_after = |number: usize| {
        daemon.move_in(&format!("sum-{number}.cpp"), format!("{INCLUDE}// {number}"));
        daemon.answer(format!("sum-{number}.cpp.json"));
        !headers(&workdir).is_empty()
    };
    assert_eq!((1..=9).position(has_header_after), Some(8));
}

#[test]
fn other_flags_and_a_small_cache_get_no_header() {
    let workdir = with_compiler();
    builds(&workdir, 4, INCLUDE);
    workdir.write("c.toml", "languages.cpp.compile = ['./fake++', '-O3', '{source}']");
    assert_eq!(builds(&workdir, 1, INCLUDE), ["plain"]);

    let workdir = with_compiler();
    workdir.write("c.toml", format!("{CONFIG}judge.cache_size = '100 MiB'"));
    assert_eq!(builds(&workdir, 4, INCLUDE), ["plain"; 4]);
}

#[test]
fn a_source_that_begins_otherwise_and_one_with_errors_are_compiled_plainly() {
    let workdir = with_compiler();
    builds(&workdir, 4, INCLUDE);
    assert_eq!(builds(&workdir, 1, &format!("#define NDEBUG\n{INCLUDE}")), ["plain"]);
    assert_eq!(builds(&workdir, 1, &format!("{INCLUDE}mistake")), ["a plain mistake"]);
    assert_eq!(builds(&workdir, 1, INCLUDE), ["header"]);
}

#[test]
fn a_header_that_is_damaged_or_refused_is_replaced() {
    let workdir = with_compiler();
    builds(&workdir, 4, INCLUDE);
    fs::write(&headers(&workdir)[0], "hexder\n").unwrap();
    assert_eq!(builds(&workdir, 1, INCLUDE), ["plain"]);
    assert_eq!(builds(&workdir, 4, INCLUDE), ["header"; 4]);

    fs::remove_file(&headers(&workdir)[0]).unwrap();
    assert_eq!(builds(&workdir, 4, INCLUDE), ["header"; 4]);

    assert_eq!(builds(&workdir, 1, &format!("{INCLUDE}unsuited")), ["plain"]);
    assert_eq!(headers(&workdir), [""; 0].map(PathBuf::from));
}

#[test]
fn a_compiler_that_reads_the_header_cannot_read_the_rest_of_the_cache() {
    for (mode, built) in [("required", "header"), ("off", "nosy")] {
        let workdir = with_compiler();
        workdir.write("c.toml", format!("{CONFIG}judge.sandbox = '{mode}'"));
        builds(&workdir, 4, INCLUDE);
        assert_eq!(builds(&workdir, 1, &format!("{INCLUDE}nosy")), [built]);
    }
}

/// Holds the real compiler of `config` to sources that a header must not change.
fn compile_for_real(config: &str) {
    let workdir = with_sum(&[("c.toml", config)]);
    let sum = "int main() { int a, b; std::cin >> a >> b; assert(b == 2); std::cout << a + b; }";
    for number in 0..4 {
        workdir.write(format!("class/{number}.cpp"), format!("// {number}\n{INCLUDE}{sum}"));
    }
    let past_the_end =
        "int main() { std::vector<int> v; v.reserve(9); std::cout << 3 + 0 * v[0]; }";
    workdir.write("class/debug.cpp", format!("#define _GLIBCXX_DEBUG\n{INCLUDE}{past_the_end}"));
    workdir.write("class/lax.cpp", format!("{INCLUDE}{past_the_end}"));
    let args = "--tests sum/1.in --config c.toml --workers 1";
    let judgement = judge(&workdir, &format!("class {args}"), 1);
    assert_eq!(
        each(&judgement["solutions"], "verdict"),
        ["AC", "AC", "AC", "AC", "RTE", "AC"],
        "{judgement}"
    );

    // A header that the compiler had refused would be gone.
    let [header] = &headers(&workdir)[..] else { panic!("there should be one header") };
    let file = fs::File::options().write(true).open(header).unwrap();
    file.write_all_at(&[0xff; 1 << 20], 8 << 20).unwrap();
    workdir.write("late.cpp", format!("{INCLUDE}{sum}"));
    judge(&workdir, &format!("late.cpp {args}"), 0);
    assert!(!header.exists());
}

#[test]
#[ignore = "needs g++"]
fn gcc_takes_the_header() {
    compile_for_real("");
}

#[test]
#[ignore = "needs clang++"]
fn clang_takes_the_header() {
    compile_for_real("languages.cpp.compile = ['clang++', '-o', '{program}', '{source}', '-lm']");
}
