//! The report on a test set as `report.html`.

use crate::report::page::Page;

const PAGE: Page = Page {
    data_file: "report.json",
    style: include_str!("page.css"),
    script: include_str!("page.js"),
};

/// The page for a report, given as [`super::SetReport::to_json`] wrote it.
pub(crate) fn page(json: &str) -> String {
    PAGE.showing(json)
}
