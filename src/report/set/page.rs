//! The report as one HTML file that needs no other.
//!
//! Users' text enters the page only as JSON, and the script only ever shows it as text.

/// The page for a report, given as [`Report::to_json`](super::Report::to_json) wrote it.
pub(crate) fn page(json: &str) -> String {
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        // With no `<` in it, nothing can end the element that holds it.
        json = json.replace('<', "\\u003c"),
    )
}
