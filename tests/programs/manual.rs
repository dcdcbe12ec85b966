//! Runs the worked example of `docs/programs.md` as it stands there.

use super::common::manual::follow;

#[test]
fn the_worked_example_gives_what_the_page_shows() {
    let page = include_str!("../../docs/programs.md");
    let example = page.split("\n## ").find(|part| part.starts_with("A worked example")).unwrap();
    assert!(follow(example) >= 5);
}
