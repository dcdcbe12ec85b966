//! Runs `docs/recipes.md` as it stands.

use super::common::manual::follow;

#[test]
fn each_recipe_gives_what_the_page_shows() {
    let page = include_str!("../../docs/recipes.md");
    assert_eq!(follow(page), page.matches("\n$ ").count());
}
