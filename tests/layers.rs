//! Holds the source to the layers of `docs/architecture.md`, and keeps circles out of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each source file's module path, such as `spool::claim`, with its code up to any tests.
fn modules() -> BTreeMap<String, String> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path());
    let module = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&source).unwrap().to_str()?.strip_suffix(".rs")?;
        let name = name.trim_end_matches("/mod").replace('/', "::");
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next()?.lines();
        let code: Vec<_> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        let is_product = !["lib", "main"].contains(&&*name) && !name.ends_with("tests");
        is_product.then(|| (name, code.join("\n")))
    };
    files.filter_map(module).collect()
}

/// The first name of each path that starts with `prefix` in `code`, also within braces.
fn names_after<'a>(prefix: &str, code: &'a str) -> BTreeSet<&'a str> {
    let first_word =
        |text: &'a str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let paths = code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(first_word).collect()
}

/// The row of each top module in the table of layers, counted from the top.
fn rows() -> BTreeMap<&'static str, usize> {
    let page = include_str!("../docs/architecture.md");
    let table = page.split("\n## Layers").nth(1).unwrap().split("\n## ").next().unwrap();
    let cells = table
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').nth(1).unwrap());
    let names = |(row, cell): (usize, &'static str)| {
        cell.split('`').skip(1).step_by(2).map(move |name| (name.trim_end_matches('/'), row))
    };
    cells.enumerate().flat_map(names).collect()
}

#[test]
fn a_module_imports_only_from_the_rows_below_its_own() {
    let rows = rows();
    let mut breaches = Vec::new();
    for (module, code) in modules() {
        let top = module.split("::").next().unwrap();
        let own = rows.get(top).unwrap_or_else(|| panic!("the table lacks {top}"));
        let is_breach = |used: &&str| *used != top && rows.get(used).is_some_and(|row| row <= own);
        let used = names_after("crate::", &code);
        breaches
            .extend(used.into_iter().filter(is_breach).map(|used| format!("{module} uses {used}")));
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn the_files_of_a_folder_form_no_circle() {
    let modules = modules();
    let siblings = |(module, code): (&String, &String)| {
        let folder = module.rsplit_once("::").map_or("", |(folder, _)| folder);
        let used = names_after("super::", code).into_iter().map(|name| format!("{folder}::{name}"));
        (module.clone(), used.filter(|used| used != module && modules.contains_key(used)).collect())
    };
    let mut left: BTreeMap<String, BTreeSet<String>> = modules.iter().map(siblings).collect();
    assert!(left["spool::commit"].contains("spool::claim"));
    // A file that uses nothing which is left, or that nothing left uses, is on no circle.
    loop {
        let before = left.clone();
        left.retain(|module, used| {
            used.iter().any(|it| before.contains_key(it))
                && before.values().any(|it| it.contains(module))
        });
        if left.len() == before.len() {
            break;
        }
    }
    assert_eq!(left.keys().collect::<Vec<_>>(), [""; 0]);
}
