//! Each language, really compiled and run, with the same behaviours.
//!
//! Each program in `languages/` reads a word and a number, does what the word says, and prints the
//! number.

use super::*;

/// A call takes PyPy most of a kilobyte, so the deep recursion needs more than the default memory.
const PYPY: &str = "languages.python.run = ['pypy3', '{source}']
problems.set = { tests = 'set', memory = '512 MiB' }";

/// Holds the program `file` of `languages/` to each behaviour, under the name `saved_as`.
fn exercise(file: &str, saved_as: &str, language: &str, config: &str) {
    let source =
        fs::read_to_string(format!("{}/tests/judge/languages/{file}", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let workdir = with_sum(&[("c.toml", config)]);
    workdir.write(format!("class/{saved_as}"), &source);
    workdir.write(
        format!("class/broken-{saved_as}"),
        format!("{source}\n}}) oops (").replacen("(", "((", 3),
    );
    let behaviours = [
        ("hold", 100, "AC"),
        ("recurse", 300_000, "AC"),
        ("hold", 1000, "MLE"),
        ("throw", 0, "RTE"),
    ];
    for (number, (word, amount, _)) in behaviours.iter().enumerate() {
        workdir.write(format!("set/{number}.in"), format!("{word}\n{amount}\n"));
        workdir.write(format!("set/{number}.ans"), amount.to_string());
    }
    let judgement = judge(&workdir, "class --tests set --time 20s --config c.toml", 1);
    let mut solutions = judgement["solutions"].as_array().unwrap().iter();
    let sound = solutions.clone().find(|solution| solution["name"] == saved_as).unwrap();
    assert_eq!(
        each(&sound["tests"], "verdict"),
        behaviours.map(|(.., verdict)| verdict),
        "{sound}"
    );
    assert_eq!(sound["language"], language);
    assert_contains(&sound["tests"][3].to_string(), "out of ideas");
    assert_eq!(solutions.find(|solution| solution["name"] != saved_as).unwrap()["verdict"], "CE");
}

macro_rules! languages {
    ($($(#[$opt_in:meta])? $test:ident: $file:literal as $saved_as:literal is $language:literal $(with $config:ident)?;)*) => {$(
        #[test]
        $(#[$opt_in])?
        fn $test() {
            exercise($file, $saved_as, $language, &[$($config,)? ""].concat());
        }
    )*};
}

languages! {
    c: "words.c" as "-o.c" is "c";
    rust: "words.rs" as "my words.RS" is "rust";
    #[ignore = "needs g++"] cpp: "words.cpp" as "words.C" is "cpp";
    #[ignore = "needs Python"] python: "words.py" as "sys.py" is "python";
    #[ignore = "needs a JDK"] java: "Words.java" as "Анна 9-Б.java" is "java";
    #[ignore = "needs Node.js"] javascript: "words.js" as "words.js" is "javascript";
    #[ignore = "needs Go"] go: "words.go" as "words_test.go" is "go";
    #[ignore = "needs Free Pascal"] pascal: "words.pas" as "WORDS.PAS" is "pascal";
    #[ignore = "needs Mono"] csharp: "Words.cs" as "Words.cs" is "csharp";
    #[ignore = "needs kotlinc"] kotlin: "words.kt" as "words.kt" is "kotlin";
    #[ignore = "needs PyPy"] pypy: "words.py" as "words.py" is "python" with PYPY;
}

#[test]
fn a_source_is_taken_as_it_was_meant_in_any_encoding() {
    let source = "// Відповідь\r\n#include <stdio.h>\r\nint main() { puts(\"Так\"); }\r\n";
    let workdir = with_sum(&[
        ("set/1.in", ""),
        ("set/1.ans", "Так"),
        ("class/bom.c", &format!("\u{feff}{source}")),
    ]);
    workdir.write("class/1251.c", encoding_rs::WINDOWS_1251.encode(source).0);
    workdir.write(
        "class/16.c",
        format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(verdicts(&judge(&workdir, "class --tests set", 0)).len(), 3);
}

#[test]
fn a_missing_compiler_is_the_machines_fault_and_the_others_are_judged() {
    let workdir = with_sum(&[
        ("class/a.c", "int main() {}"),
        ("class/b.sh", WRONG),
        ("c.toml", "languages.c.compile = ['no-such-cc']"),
    ]);
    let judgement = judge(&workdir, "class --tests sum --config c.toml", 3);
    assert_eq!(verdicts(&judgement), ["a.c SKIP", "b.sh WA"]);
    assert_eq!(reason(&judgement, "a.c"), "no-such-cc is not installed on this machine");
}

#[test]
fn a_compiler_has_limits_too() {
    let workdir = with_sum(&[
        ("a.x", "x"),
        (
            "c.toml",
            "[languages.x]\nextensions = ['x']\ncompile = ['head', '-c', '200000000', '/dev/zero']",
        ),
    ]);
    assert_contains(
        reason(&judge(&workdir, "a.x --tests sum --config c.toml", 1), "a.x"),
        "the compiler went over the output limit",
    );
}

#[test]
fn a_version_managers_shim_is_resolved_and_its_home_stays_closed() {
    let config = "[languages.x]\nextensions = ['x']\nrun = ['runx', '{source}']";
    let workdir = with_sum(&[
        ("c.toml", config),
        (".xenv/secret", "3"),
        (".xenv/versions/1/lib/prelude", "read a b"),
    ]);
    fs::create_dir_all(workdir.path(".xenv/versions/1/bin"))
        .and(fs::create_dir_all(workdir.path(".xenv/shims")))
        .and(fs::create_dir(workdir.path(".xenv/bin")))
        .unwrap();
    workdir.script(".xenv/shims/runx", "exit 9");
    workdir.script(".xenv/bin/xenv", r#"[ "$1" = which ] && echo "$HERE/.xenv/versions/1/bin/$2""#);
    workdir
        .script(".xenv/versions/1/bin/runx", r#". "$HERE/.xenv/versions/1/lib/prelude"; . "$1""#);
    workdir.write("class/a.x", "echo $((a + b))");
    workdir.write("class/b.x", r#"cat "$HERE/.xenv/secret""#);
    let mut command = command(&workdir, "class --tests sum/1.in --config c.toml");
    command.env("PATH", format!("{}:/usr/bin:/bin", workdir.path(".xenv/shims").display()));
    assert_eq!(verdicts(&judgement(&mut command, 1)), ["a.x AC", "b.x RTE"]);
}

#[test]
fn a_program_that_cannot_be_started_costs_only_its_own_row() {
    let workdir = with_sum(&[
        ("class/a", "#!/usr/bin/env no-such-ruby"),
        ("class/b.sh", RIGHT),
        ("class/c/run", "#!/no/such/shell"),
    ]);
    workdir.script("class/d", "");
    workdir.write("class/e/run", format!("#!{}\n", workdir.path("class/d").display()));
    let judgement = judge(&workdir, "class --tests sum", 3);
    assert_eq!(verdicts(&judgement), ["a SKIP", "b.sh AC", "c RTE", "d WA", "e RTE"]);
    assert_contains(reason(&judgement, "c"), "could not be started");
}

#[test]
#[ignore = "needs Python"]
fn a_new_library_outdates_a_cached_verdict() {
    let config = "languages.python.run = ['./venv/bin/python3', '{source}']";
    let workdir = with_sum(&[("a.py", "import three"), ("c.toml", config)]);
    finish(workdir.program("python3").args(["-m", "venv", "--without-pip", "venv"]), b"").exits(0);
    let args = "a.py --tests sum/1.in --config c.toml";
    assert_eq!(verdicts(&judge(&workdir, args, 1)), ["a.py RTE"]);
    let version = fs::read_dir(workdir.path("venv/lib")).unwrap().next().unwrap().unwrap().path();
    workdir.write(version.join("site-packages/three.py"), "print(3)");
    judge(&workdir, args, 0);
}

/// The verdicts of `sources`, each of which should print 3.
fn printing_three(sources: &[(&str, &str)], code: i32) -> Value {
    let workdir = with_sum(&[]);
    sources.iter().for_each(|(name, text)| drop(workdir.write(format!("class/{name}"), text)));
    judge(&workdir, "class --tests sum/1.in --time 20s", code)
}

#[test]
fn rust_knows_that_it_is_judged() {
    let source = r#"fn main() { print!("{}", 1 + cfg!(ONLINE_JUDGE) as i32 + option_env!("ONLINE_JUDGE").iter().count() as i32) }"#;
    printing_three(&[("a.rs", source)], 0);
}

#[test]
fn the_first_errors_are_shown_among_any_number_of_others_and_of_warnings() {
    let flood = format!("int main() {{ {} }}", "1 = 2; ".repeat(100_000));
    let warnings = format!("{}int main() {{ return missing; }}", "#warning mind this\n".repeat(50));
    let judgement = printing_three(&[("flood.c", &flood), ("warnings.c", &warnings)], 1);
    assert_eq!(verdicts(&judgement), ["flood.c CE", "warnings.c CE"]);
    assert!(reason(&judgement, "flood.c").starts_with("flood.c"), "{judgement}");
    assert_contains(reason(&judgement, "flood.c"), "error");
    assert_contains(reason(&judgement, "warnings.c"), "missing");
}

#[test]
#[ignore = "needs a JDK"]
fn java_has_its_whole_heap_for_one_array_and_may_have_main_in_an_interface() {
    let main =
        |body: &str| format!("static void main(String[] a) {{ {body} System.out.print(3); }}");
    let array = main("java.util.Arrays.fill(new int[208 << 18], 1);");
    let garbage = main(
        "var kept = new long[9999][]; for (int i = 0; i < 999999; i++) kept[i % 9999] = new long[500];",
    );
    let [array, garbage] = [array, garbage].map(|main| format!("class A {{ public {main} }}"));
    let interface = format!("interface I {{ {} }}", main(""));
    printing_three(&[("a.java", &array), ("b.java", &garbage), ("c.java", &interface)], 0);
}

#[test]
#[ignore = "needs Free Pascal"]
fn a_delphi_project_has_integers_of_32_bits() {
    printing_three(&[("A.DPR", "program a; begin write(sizeof(integer) - 1) end.")], 0);
}

#[test]
#[ignore = "needs Python"]
fn python_keeps_its_comments_apart_from_its_code_and_is_told_the_cause_of_a_crash() {
    let judgement = printing_three(
        &[
            ("a.py", "import heapq\n# Huffman coding: heap\nprint(3)"),
            ("b.py", "raise RecursionError('maximum recursion depth exceeded')"),
        ],
        1,
    );
    assert_eq!(verdicts(&judgement), ["a.py AC", "b.py RTE"]);
    assert_contains(reason(&judgement, "b.py"), "functools.cache");
}

#[test]
fn a_compile_error_is_checked_with_the_compiler_that_the_package_chose() {
    let workdir = with_sum(&[
        ("package/problem.yaml", "name: Sum\nlimits:\n  time_limit: 2\n"),
        ("package/data/secret/1.in", "1 2\n"),
        ("package/data/secret/1.ans", "3\n"),
        ("a.py", "mistake"),
    ]);
    // Each lies where only its own language may read it.
    let folders = ["cpython/bin", "pypy/bin"].map(|folder| workdir.path(folder));
    folders.iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    workdir.script("cpython/bin/python3", "exit 0");
    workdir.script("pypy/bin/pypy3", r#"! grep mistake "$3""#);
    let path = std::env::join_paths(folders.into_iter().chain(["/usr/bin".into()])).unwrap();
    let judgement = judgement(command(&workdir, "a.py --tests package").env("PATH", path), 1);
    assert_eq!(verdicts(&judgement), ["a.py CE"]);
}
