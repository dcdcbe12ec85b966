//! Tests and sources as people save them.

use encoding_rs::{GBK, WINDOWS_1251};

use super::*;

/// Prints its input in hexadecimal.
const DUMP: &str = "#!/bin/sh\nod -An -v -tx1";

#[test]
fn a_loose_test_reaches_a_solution_as_unix_text_and_a_binary_one_as_it_is() {
    let workdir = with_sum(&[("a.sh", DUMP)]);
    let saved: [(&[u8], &str); 5] = [
        (b"a\r\nb\r\n", "61 0a 62 0a"),
        (b"\xef\xbb\xbfa\n", "61 0a"),
        (b"\xff\xfea\0\r\0\n\0", "61 0a"),
        (b"\0\x01\r\n", "00 01 0d 0a"),
        (b"\xef\xbb\xbf\x02\r\n", "ef bb bf 02 0d 0a"),
    ];
    for (number, (input, seen)) in saved.iter().enumerate() {
        workdir.write(format!("set/{number}.in"), input);
        workdir.write(format!("set/{number}.ans"), seen);
    }
    judge(&workdir, "a.sh --tests set", 0);
}

#[test]
fn a_large_test_and_a_checkers_answer_are_cleaned_too() {
    let workdir = with_sum(&[
        ("a.sh", "#!/bin/sh\nwc -c"),
        ("check.sh", "#!/bin/sh\ncmp $2 $3"),
        ("set/1.in", &format!("{}\r\n", "x".repeat(3_000_000))),
        ("set/1.ans", "\u{feff}3000001\r\n"),
    ]);
    judge(&workdir, "a.sh --tests set --checker check.sh", 0);
}

#[test]
fn a_packages_test_keeps_its_bytes() {
    let workdir = with_sum(&[
        ("a.sh", DUMP),
        ("p/problem.yaml", ""),
        ("p/.timelimit", "4"),
        ("p/data/secret/1.in", "a\r\n"),
        ("p/data/secret/1.ans", "61 0d 0a"),
    ]);
    judge(&workdir, "a.sh --tests p", 0);
}

#[test]
fn a_source_and_tests_in_one_code_page_agree() {
    let c = r#"#include <stdio.h>
#include <string.h>
int main() { char s[99]; scanf("%s", s); printf("%s %zu\n", strcmp(s, "WORD") ? "?" : "WORD", strlen(s)); }"#;
    let rust = r#"fn main() {
    let word = std::io::stdin().lines().next().unwrap().unwrap();
    println!("{} {}", if word == "WORD" { "WORD" } else { "?" }, LENGTH);
}"#;
    for (page, word, length) in
        [(WINDOWS_1251, "Високосний", "10"), (GBK, "这一年是闰年请注意", "18")]
    {
        let workdir = with_sum(&[]);
        let write = |name, text: &str| {
            workdir
                .write(name, page.encode(&text.replace("WORD", word).replace("LENGTH", length)).0)
        };
        write("class/a.c", c);
        write("class/b.rs", rust);
        write("class/wrong.c", &c.replace("strcmp", "!strcmp"));
        write("set/1.in", "WORD\r\n");
        write("set/1.ans", "WORD LENGTH\r\n");
        assert_eq!(
            verdicts(&judge(&workdir, "class --tests set", 1)),
            ["a.c AC", "b.rs AC", "wrong.c WA"]
        );
    }
}

#[test]
fn an_answer_in_a_code_page_agrees_with_an_output_in_unicode() {
    let answer = "Високосний рік, бо ділиться на чотири";
    let workdir = with_sum(&[
        ("class/a.sh", &format!("#!/bin/sh\necho {answer}")),
        ("class/b.sh", &format!("#!/bin/sh\necho {}", answer.replace("рік", "вік"))),
        ("set/1.in", ""),
    ]);
    workdir.write("set/1.ans", WINDOWS_1251.encode(answer).0);
    assert_eq!(verdicts(&judge(&workdir, "class --tests set", 1)), ["a.sh AC", "b.sh WA"]);
}

/// It answers a word with the same in capitals, and `-` with `Ні`.
const CAPITALS: &str = r#"fn main() {
    let word = std::io::stdin().lines().next().unwrap().unwrap();
    println!("{}", if word == "-" { "Ні".into() } else { word.to_uppercase() });
}"#;

fn with_legacy_tests() -> Workdir {
    let workdir = with_sum(&[("plain.rs", CAPITALS)]);
    for (name, text) in [
        ("legacy.rs", CAPITALS),
        ("set/1.in", "привіт усім друзям\n"),
        ("set/1.ans", "ПРИВІТ УСІМ ДРУЗЯМ\n"),
    ] {
        workdir.write(name, WINDOWS_1251.encode(text).0);
    }
    workdir
}

#[test]
fn a_language_that_reads_unicode_gets_a_legacy_input_converted() {
    judge(&with_legacy_tests(), "plain.rs legacy.rs --tests set", 0);
}

#[test]
fn a_short_legacy_answer_that_happens_to_be_unicode_too_is_read_as_its_set_is() {
    let workdir = with_legacy_tests();
    workdir.write("set/2.in", "-\n");
    workdir.write("set/2.ans", WINDOWS_1251.encode("Ні\n").0);
    judge(&workdir, "legacy.rs --tests set", 0);
}

#[test]
fn a_trusted_solutions_answer_is_in_the_code_page_of_its_input() {
    let workdir = with_legacy_tests();
    workdir.write("bytes.sh", b"#!/bin/sh\nLC_ALL=C tr '\\340-\\377\\263' '\\300-\\337\\262'");
    fs::remove_file(workdir.path("set/1.ans")).unwrap();
    judge(&workdir, "bytes.sh --tests set --against legacy.rs", 0);
}
