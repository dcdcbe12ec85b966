//! The pages, the spreadsheet and the texts that `judge` writes.

#[path = "../common/mod.rs"]
mod common;

use common::browser::Browser;
use common::*;
use serde_json::json;

const REPORT: &str = "solverd-judged/report.html";
const SHELL: &str = "[languages.shell]\nextensions = ['sh']\nrun = ['/bin/sh', '{source}']\n";
const RIGHT: &str = "read a b; echo $((a + b))\n";
const WRONG_ON_TEST_2: &str = "read a b; [ $a = 2 ] && echo '</script><b>' || echo $((a + b))\n";
const MARKUP: &str = "=<img src=x onerror=alert(1)>";

/// Judges `solutions` to the problem `sum`, whose test `i` adds `i` and 10.
fn judged(solutions: &[(&str, &str)]) -> Workdir {
    let workdir = Workdir::new();
    workdir.write("shell.toml", SHELL);
    for i in 1..=4 {
        workdir.write(format!("sum/{i}.in"), format!("{i} 10\n"));
        workdir.write(format!("sum/{i}.ans"), format!("{}\n", i + 10));
    }
    for (name, source) in solutions {
        workdir.write(format!("class/{name}"), source);
    }
    judge(&workdir, &[]);
    workdir
}

fn judge(workdir: &Workdir, flags: &[&str]) {
    let mut command =
        workdir.command(&["judge", "class", "--tests", "sum", "--config", "shell.toml"]);
    finish(command.args(flags).env("XDG_CACHE_HOME", workdir.path("cache")), b"").exits(1);
}

fn class() -> Workdir {
    judged(&[
        ("anna/sum.sh", RIGHT),
        ("Олена.sh", WRONG_ON_TEST_2),
        (&format!("{MARKUP}.sh"), "exit 3\n"),
        ("notes.docx", "PK\x03\x04"),
    ])
}

#[test]
fn the_spreadsheet_ranks_the_authors_and_holds_no_formula() {
    let csv = class().read("solverd-judged/standings.csv");
    let rows = format!("anna,100,100\r\nОлена,75,75\r\n'{MARKUP},0,0\r\n");
    assert_eq!(csv, format!("\u{feff}author,sum,total\r\n{rows}"));
}

#[test]
fn an_authors_text_quotes_a_secret_test_only_on_request() {
    let workdir = class();
    let text = || workdir.read("solverd-judged/solutions/Олена.sh.txt");
    assert_contains(&text(), "Олена.sh: WA (wrong answer) on test 2, score 75 of 100\n");
    assert!(!text().contains("2 10") && !text().contains("<b>"), "{}", text());
    judge(&workdir, &["--feedback", "all"]);
    assert_contains(&text(), "input:\n  2 10\noutput:\n  </script><b>\nanswer:\n  12\n");
}

#[test]
#[ignore = "needs Chromium"]
fn a_cell_of_the_report_opens_its_test_by_keyboard_and_by_url() {
    let workdir = class();
    let mut browser = Browser::open(&workdir, REPORT);
    assert_eq!(browser.text("h1"), "1 of 3 solutions accepted with full marks");
    for part in ["sum: 4 tests, compared by", "sandbox: ", "notes.docx", MARKUP, "partial credit"] {
        assert_contains(&browser.text("main"), part);
    }
    browser.assert_readable();

    browser.press("1 WA");
    assert_eq!(browser.eval("[names(), textsOf('.strip')]"), json!([["Олена.sh"], ["✓W✓✓"]]));
    let files = "textsOf('.panes pre').map((it) => it.trim())";
    browser.press("2: WA");
    assert_eq!(browser.eval(files), json!(["2 10", "</script><b>", "12"]));
    browser.assert_readable();
    let state = browser.eval("location.hash");

    browser.key("Escape");
    browser.wait_for("location.hash === '#verdict=WA'");
    browser.key("ArrowRight");
    browser.key("Enter");
    assert_eq!(browser.eval(&format!("{files}[0]")), "3 10");
    browser.press("Next test");
    assert_eq!(browser.eval(&format!("{files}[0]")), "4 10");
    browser.back();
    assert_eq!(browser.eval("[all('dialog').length, names()]"), json!([0, ["Олена.sh"]]));

    browser.visit(&format!("{REPORT}{}", state.as_str().unwrap()));
    assert_eq!(browser.eval(files), json!(["2 10", "</script><b>", "12"]));
}

#[test]
#[ignore = "needs Chromium"]
fn the_standings_rank_sort_and_filter() {
    let workdir = class();
    let mut browser = Browser::open(&workdir, "solverd-judged/standings.html");
    assert_eq!(
        browser.eval("all('tr.row').map((row) => [...row.cells].map((it) => it.textContent))"),
        json!([
            ["1", "anna", "100 AC", "100"],
            ["2", "Олена", "75 WA", "75"],
            ["3", MARKUP, "0 RTE", "0"]
        ])
    );
    browser.assert_readable();
    browser.press("Total");
    assert_eq!(browser.eval("names()"), json!([MARKUP, "Олена", "anna"]));
    browser.search("олен");
    assert_eq!(browser.eval("names()"), json!(["Олена"]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_long_report_prints_every_solution_and_its_times() {
    let names: Vec<_> = (0..60).map(|i| format!("pupil{i}.sh")).collect();
    let workdir =
        judged(&names.iter().map(|name| (name.as_str(), "echo 11\n")).collect::<Vec<_>>());
    let mut browser = Browser::open(&workdir, REPORT);
    let shown = "[names().length, all('.times svg').length]";
    assert_eq!(browser.eval(shown), json!([50, 50]));
    assert_eq!(browser.on_paper(shown), json!([60, 60]));
}
