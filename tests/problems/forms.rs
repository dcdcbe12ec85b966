//! Files as people save them, and what is refused.

use super::common::*;

fn solve(problem: &str, input: impl AsRef<[u8]>) -> Ran {
    Workdir::new().run_with_stdin(&["solve", "--verbose", "--problem", problem], input)
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_form_gives_the_answer_of_the_clean_file() {
    for (problem, clean) in [("keys", KEYS), ("bincoin", BINCOIN), ("clubs", CLUBS)] {
        let by_line = |edit: fn(&str) -> String| clean.lines().map(edit).collect::<String>();
        let (first, rest) = clean.split_once('\n').unwrap();
        let forms: Vec<(Vec<u8>, &str)> = vec![
            (clean.replace('\n', "\r\n").into(), ""),
            (clean.replace('\n', "\r").into(), ""),
            (clean.trim_end().into(), ""),
            (format!("{first}\n{}", rest.replace('\n', " ")).into(), ""),
            (clean.replace(' ', " \t ").replace('\n', " \n\n").into(), ""),
            (clean.replace(' ', "\u{a0}").into(), "no-break"),
            (format!("{clean}\x1a").into(), "Ctrl-Z"),
            (format!("\u{feff}{clean}").into(), "BOM"),
            (utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes), "UTF-16"),
            (utf16(&format!("\u{feff}Тест 1\r\n{clean}"), u16::to_be_bytes), "UTF-16"),
            (utf16(clean, u16::to_le_bytes), "UTF-16"),
            ([b"\xd2\xe5\xf1\xf2 7\r\n", clean.as_bytes()].concat(), "Windows-1251"),
            (format!("Test 7\nВхідні дані\n{clean}").into(), "2 title lines"),
            (by_line(|line| format!("# 1 2\n{line}\n# 3\n")).into(), "comments"),
            (by_line(|line| line.replace(' ', ",") + ",,\r\n").into(), "spreadsheet"),
            (
                by_line(|line| line.replace(' ', ";").replace('.', ",") + ";;\n").into(),
                "spreadsheet",
            ),
            (
                by_line(|l| format!("\"{}\",\"\"\n", l.replace('.', ",").replace(' ', "\",\"")))
                    .into(),
                "spreadsheet",
            ),
        ];
        let expected = solve(problem, clean);
        assert!(!expected.stderr.contains("note:"), "{}", expected.stderr);
        for (form, note) in forms {
            let ran = solve(problem, &form);
            assert_eq!(ran.exits(0), expected.exits(0), "{}", form.escape_ascii());
            assert_contains(&ran.stderr, note);
            assert_eq!(Workdir::new().run_with_stdin(&["solve"], &form).exits(0), expected.stdout);
        }
    }
}

#[test]
fn a_probability_has_many_spellings() {
    for half in [".5", "+0.5", "0.500000000", "5E-1", "50e-02", "0,5"] {
        assert_eq!(solve("keys", format!("2\n0.4 {half}\n{half} 0.6\n0\n")).exits(0), "2\n1\n");
        assert_eq!(solve("keys", format!("2\n0.4 {half}\n{half} 0.58\n0\n")).exits(0), "1\n2\n");
    }
}

#[test]
fn an_error_shows_its_place() {
    let workdir = Workdir::new();
    workdir.write("week3/clubs-07.in", BROKEN);
    let ran = workdir.run(&["solve", "week3/clubs-07.in"]);
    let expected = "\
error: club 2 needs club 9, but there are only 4 clubs
 --> week3/clubs-07.in:3:3
  |
3 | 1 9
  |   ^ expected a number from 1 to 4
";
    assert_eq!((ran.exits(1), ran.stderr.as_str()), ("", expected));
}

#[test]
fn nothing_is_guessed_at() {
    for (problem, input, place, reason) in [
        ("keys", "", "1:1", "the file is empty"),
        ("keys", "\x7fELF\x02\x01", "1:5", "binary"),
        ("keys", "1\n0.5\n", "2:4", "the closing 0 is missing"),
        ("keys", "1\n0.5\n0\n7\n", "4:1", "nothing after the closing 0"),
        ("keys", "1\nnan\n0\n", "2:1", "found `nan`"),
        ("keys", "1\ninf\n0\n", "2:1", "found `inf`"),
        ("keys", "1\n1.00001\n0\n", "2:1", "from 0 to 1"),
        ("keys", "1\n-0.5\n0\n", "2:1", "from 0 to 1"),
        ("keys", "4999\n0.5\n", "2:1", "expected 4999 numbers, found 1"),
        ("keys", "1.00\n0.50\n0.00\n", "1:1", "must be a whole number"),
        ("keys", "5001\n0.5\n", "1:1", "from 0 to 5000"),
        ("keys", "3\n.1 .2 .3\n.1 .2\n.1 .2 .3\n0\n", "3:1", "line 3 has 2 numbers where 3"),
        ("bincoin", "2 1\n1 2\n", "1:1", "odd"),
        ("bincoin", "3 2\n1 2 3\n1 2 1\n", "3:5", "record 2 is no permutation"),
        ("bincoin", "3 2\n1 2 3\n2 1 3\n", "3:1", "no tree fits record 2"),
        ("bincoin", "999999 4000000000\n1\n", "2:1", "too few numbers"),
        ("clubs", "2\n0\nzero\n", "3:1", "found `zero`"),
        ("clubs", "2\n0\n1 99999999999999999999\n", "3:3", "99999999999999999999"),
        ("clubs", "3\n0\n0\n", "3:2", "too few numbers"),
        ("clubs", "2\n1 0\n0\n", "2:3", "numbered from 1"),
        ("clubs", "3\n0\n2 1 3\n1 2\n", "3:5", "2 → 3 → 2"),
        ("clubs", "1\n0\n\x1b[2J\n", "3:1", r"\u{1b}[2J"),
    ] {
        let ran = solve(problem, input);
        ran.fails(1, reason);
        assert_contains(&ran.stderr, &format!("<stdin>:{place}\n"));
    }
}

#[test]
fn a_comma_that_can_be_read_both_ways_is_refused() {
    assert_eq!(solve("keys", "2\n0,1\n1,0\n0\n").exits(0), "1\n2\n");
    solve("keys", "2\n0,1 0,1\n1 0\n0\n").fails(1, "the commas are ambiguous");
}

#[test]
fn the_limits_of_the_config_hold() {
    let workdir = Workdir::new();
    let solve = |limit: &str| {
        workdir.write("limits.toml", format!("[limits]\n{limit}"));
        workdir.run_with_stdin(&["solve", "--config", "limits.toml"], KEYS)
    };
    solve("input_size = 10").fails(1, "larger than the limit of 10 B");
    solve("time = '1ns'").fails(1, "stopped at the time limit");
    solve("\ntime = 'soon'").fails(2, "limits.toml:3");
    solve("size = 1").fails(2, "unknown field `size`");
}

#[test]
fn a_large_file_on_standard_input_is_read_from_where_it_stands_to_its_end() {
    use std::io::{Seek, SeekFrom};

    let (workdir, (input, answer)) = (Workdir::new(), super::common::free_clubs(50_000));
    for taken in ["", "7 7 7\n"] {
        let path = workdir.write("clubs.in", format!("{taken}{input}"));
        let mut file = std::fs::File::open(path).unwrap();
        file.seek(SeekFrom::Start(taken.len() as u64)).unwrap();
        let ran = workdir.command(&["solve"]).stdin(file.try_clone().unwrap()).output().unwrap();
        assert!(ran.stdout == answer.as_bytes(), "{}", ran.stderr.escape_ascii());
        assert_eq!(file.stream_position().unwrap(), file.metadata().unwrap().len());
    }
}
