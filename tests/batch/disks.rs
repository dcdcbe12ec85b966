//! Output folders that fail late, fold letter case or forbid names.

use super::*;

#[test]
fn an_error_at_close_publishes_nothing() {
    let workdir = with_files(&[("t/1.in", CLUBS)]);
    // The first file to be closed is the probe for letter case.
    let mut command = workdir.command(&["batch", "t"]);
    finish(command.env("FAILPOINTS", "close=1*off->return"), b"").fails(3, "t/1.out: No space");
    assert_eq!(workdir.files("solverd-out"), [".solverd/lock"]);
}

#[test]
fn what_killed_shards_left_unfinished_is_cleared() {
    let unfinished = "solverd-out/.solverd/staging-2-of-3/7";
    let workdir = with_files(&[("t/1.in", CLUBS), (unfinished, "half")]);
    workdir.run(&["batch", "t", "--shard", "1/3"]).exits(0);
    assert!(workdir.path(unfinished).exists(), "that shard might still be running");
    workdir.run(&["batch", "t"]).exits(0);
    assert!(!workdir.files("solverd-out").iter().any(|name| name.contains("staging")));
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn on_exfat_namesakes_are_kept_apart_and_a_forbidden_name_costs_one_test() {
    let workdir = with_files(&[("t/A.in", CLUBS), ("t/a.in", KEYS), ("t/12:30.in", CLUBS)]);
    let script = format!(
        r#"set -e
        truncate -s 16M image && mkfs.exfat image >&2 && mkdir out
        device=$(losetup --find --show image)
        trap 'umount out; losetup -d "$device"' EXIT
        mount.exfat-fuse "$device" out >&2
        '{BINARY}' batch t --out out --logs || echo "exit $?"
        cat out/t/A.out out/t/a.in.out"#
    );
    let ran = finish(workdir.program("sh").args(["-c", &script]), b"");
    for part in [
        "2 solved, 1 refused",
        "not allowed in the output folder: 12:30.out",
        "ignores letter case",
    ] {
        assert_contains(ran.exits(0), part);
    }
    assert!(ran.stdout.ends_with(&format!("exit 1\n{CLUBS_ANSWER}2\n1\n")), "{}", ran.stdout);
}
