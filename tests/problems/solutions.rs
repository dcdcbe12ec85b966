//! The built-in tests accept the right solution in `tests/solutions`, and reject each of the others.

use super::common::*;

#[test]
#[ignore = "needs g++ and python3"]
fn the_built_in_tests_reject_every_wrong_solution() {
    let workdir = Workdir::new();
    let solutions = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/solutions");
    let mut judge = workdir.command(&["judge", solutions, "--first-failure", "--json"]);
    let ran = finish(judge.env("XDG_CACHE_HOME", workdir.path("cache")), b"");
    let judgement: serde_json::Value = serde_json::from_str(ran.exits(1)).unwrap();
    let solutions = judgement["solutions"].as_array().unwrap();
    assert_eq!(solutions.len(), 3 * (1 + 12));
    for solution in solutions {
        let [name, verdict] = ["name", "verdict"].map(|key| solution[key].as_str().unwrap());
        let expected = match name.split_once('/').unwrap().1 {
            "right.cpp" => &["AC"][..],
            slow if slow.starts_with("slow_") => &["TLE"],
            _ => &["WA", "RTE"],
        };
        assert!(expected.contains(&verdict), "{name}: {verdict}");
    }
}
