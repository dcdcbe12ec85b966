//! Writes the report on a test set to its output folder, as `report.json` and `report.html`.

use std::path::PathBuf;

use super::json::SetReport;
use crate::fault::MachineError;
use crate::report::OutFolder;
use crate::report::page::Page;

const PAGE: Page = Page {
    data_file: "report.json",
    style: include_str!("page.css"),
    script: include_str!("page.js"),
};

/// Removes the last run's report, so that it cannot pass for that of a run which dies.
pub(crate) fn withdraw(out: &OutFolder) -> Result<(), MachineError> {
    names(out).iter().try_for_each(|name| out.remove(name))
}

/// Returns the path of the page.
pub(crate) fn write(out: &OutFolder, report: &SetReport) -> Result<PathBuf, MachineError> {
    let (names, json) = (names(out), report.to_json());
    out.write_results(&names, [json.as_bytes(), PAGE.showing(&json).as_bytes()])?;
    Ok(out.path().join(&names[1]))
}

fn names(out: &OutFolder) -> [PathBuf; 2] {
    ["json", "html"].map(|extension| out.own_name("report", extension))
}
