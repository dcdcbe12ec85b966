//! Authors by problems, as a page and as a spreadsheet.
//!
//! Of an author's solutions to one problem, the better counts. A solution with no score is not a
//! zero: its cell stays empty.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::wording::{self, rounded};
use crate::judge::record::{Judgement, SolutionRecord};
use crate::package::Verdict;
use crate::report::page::Page;
use crate::text::{natural_key, printable};

/// Scores are rounded to this, so that the order of a sum's terms cannot break a tie.
const DECIMALS: i32 = 6;

const PAGE: Page =
    Page { data_file: "standings.csv", style: "", script: include_str!("standings.js") };

#[derive(Serialize)]
pub(crate) struct Standings {
    problems: Vec<Problem>,
    /// The best comes first.
    rows: Vec<Row>,
    time: Option<jiff::Timestamp>,
    caveats: Vec<String>,
}

#[derive(Serialize)]
struct Problem {
    name: String,
    max_score: f64,
}

#[derive(Serialize)]
struct Row {
    /// Equal totals share a place. An author with no total has none.
    place: Option<usize>,
    author: String,
    /// One for each problem. It is `None` if the author handed nothing in.
    results: Vec<Option<Best>>,
    total: Option<f64>,
}

/// The solution that counts.
#[derive(Clone, Serialize)]
struct Best {
    verdict: Verdict,
    score: Option<f64>,
}

impl Standings {
    pub(crate) fn of(judgement: &Judgement) -> Self {
        let problems = judgement.problems.iter().map(|it| (it.name.as_str(), it.max_score));
        Self {
            time: Some(judgement.time),
            caveats: wording::caveats(judgement),
            ..Self::new(problems, &judgement.solutions)
        }
    }

    /// `problems` are the columns, each a name with the most points that it gives.
    pub(crate) fn new<'a>(
        problems: impl IntoIterator<Item = (&'a str, f64)>,
        solutions: impl IntoIterator<Item = &'a SolutionRecord>,
    ) -> Self {
        let problem = |(name, max_score): (&str, f64)| Problem { name: name.to_owned(), max_score };
        let problems: Vec<_> = problems.into_iter().map(problem).collect();
        let mut authors = BTreeMap::<&str, Vec<Option<Best>>>::new();
        for solution in solutions {
            let results =
                authors.entry(&solution.author).or_insert_with(|| vec![None; problems.len()]);
            let column = problems.iter().position(|it| Some(&it.name) == solution.problem.as_ref());
            let Some(column) = column else { continue };
            let score = solution.score.map(|score| rounded(score, DECIMALS));
            let result = Best { verdict: solution.verdict, score };
            if results[column].as_ref().is_none_or(|best| result.beats(best)) {
                results[column] = Some(result);
            }
        }
        let rows = authors.into_iter().map(|(author, results)| Row::new(author, results));
        Self { problems, rows: ranked(rows.collect()), time: None, caveats: Vec::new() }
    }

    /// `standings.csv`.
    pub(crate) fn csv(&self) -> Vec<u8> {
        let number = |score: Option<f64>| score.map(|score| score.to_string()).unwrap_or_default();
        let titles = self.problems.iter().map(|problem| match problem.name.as_str() {
            name @ ("author" | "total") => format!("{name} (problem)"),
            name => text_cell(name),
        });
        let mut records = vec![record("author".to_owned(), titles, "total".to_owned())];
        for row in &self.rows {
            let scores =
                row.results.iter().map(|best| number(best.as_ref().and_then(|it| it.score)));
            records.push(record(text_cell(&row.author), scores, number(row.total)));
        }

        // Excel takes a file for UTF-8 only after a BOM. ASCII needs none, which spares scripts.
        let is_ascii = records.iter().flatten().all(|cell| cell.is_ascii());
        let start = if is_ascii { Vec::new() } else { Vec::from("\u{feff}") };
        let mut writer =
            csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(start);
        for record in records {
            writer.write_record(record).expect("the records have one length");
        }
        writer.into_inner().expect("writing to memory cannot fail")
    }

    /// `standings.html`, which loads itself again after each `refresh`.
    pub(crate) fn page(&self, refresh: Option<Duration>) -> String {
        let refresh_seconds = refresh.map(|period| period.as_secs_f64());
        PAGE.showing(&json!({ "standings": self, "legend": wording::legend(), "refresh_seconds": refresh_seconds }).to_string())
    }
}

impl Row {
    fn new(author: &str, results: Vec<Option<Best>>) -> Self {
        let scores = results.iter().flatten().filter_map(|best| best.score);
        let total = scores.reduce(|sum, score| rounded(sum + score, DECIMALS));
        Self { place: None, author: author.to_owned(), results, total }
    }
}

impl Best {
    fn beats(&self, other: &Self) -> bool {
        // Verdicts are in order from the best, and any score is more than none.
        (self.score, other.verdict) > (other.score, self.verdict)
    }
}

fn ranked(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by_cached_key(|row| natural_key(&row.author));
    let total = |row: &Row| row.total.unwrap_or(f64::NEG_INFINITY);
    rows.sort_by(|a, b| total(b).total_cmp(&total(a)));
    let mut place = 1;
    for tied in rows.chunk_by_mut(|a, b| a.total == b.total) {
        tied.iter_mut().for_each(|row| row.place = row.total.map(|_| place));
        place += tied.len();
    }
    rows
}

fn record(first: String, middle: impl Iterator<Item = String>, last: String) -> Vec<String> {
    [first].into_iter().chain(middle).chain([last]).collect()
}

/// Puts an apostrophe before what a spreadsheet would take for a formula.
///
/// Where the comma is the decimal mark, Excel starts a new cell at each semicolon.
fn text_cell(text: &str) -> String {
    let defused = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        if is_formula { format!("'{part}") } else { part.to_owned() }
    };
    printable(text.as_bytes()).split(';').map(defused).collect::<Vec<_>>().join(";")
}
