//! Folders that ignore letter case and forbid characters, on a real exFAT.

use super::mounts::Mount;
use super::*;

fn drop_all(sandbox: &Sandbox, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| drop(sandbox.write(format!("spool/inbox/{name}"), text)));
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn a_name_that_the_outbox_cannot_hold_costs_one_file() {
    let sandbox = hasty();
    let _outbox = Mount::exfat(&sandbox, "outbox");
    drop_all(&sandbox, &[("A.in", KEYS), ("Dir/x.in", KEYS), ("Ї.in", KEYS)]);
    once(&sandbox).fails(0, "3 solved");
    let odd = ["a.in", "dir/x.in", "ї.in", "12:30.in", "why?/x.in"];
    drop_all(&sandbox, &odd.map(|name| (name, CLUBS)));
    drop_all(&sandbox, &[("Dir/x.in", CLUBS)]);
    once(&sandbox).fails(1, "1 solved, 5 quarantined");
    assert_eq!(sandbox.files("spool/outbox"), ["A.out", "Dir/x.out", "Ї.out"]);
    assert_eq!(versions(&sandbox, "spool/outbox", ""), ["2\n1\n", CLUBS_ANSWER, "2\n1\n"]);
    assert_contains(&sandbox.read("spool/quarantine/a.err"), "letter case, and `A.out` is there");
    assert_contains(&sandbox.read("spool/quarantine/12:30.err"), "forbids a character");
    assert_nothing_hidden(&sandbox);
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn of_two_letter_cases_that_come_together_one_is_answered() {
    let sandbox = hasty();
    let _outbox = Mount::exfat(&sandbox, "outbox");
    for i in 0..30 {
        drop_all(&sandbox, &[(&format!("X{i}.in"), KEYS), (&format!("x{i}.in"), CLUBS)]);
    }
    once(&sandbox).fails(1, "30 solved, 30 quarantined");
    for name in sandbox.files("spool/outbox") {
        let answer = if name.starts_with('X') { "2\n1\n" } else { CLUBS_ANSWER };
        assert_eq!(sandbox.read(format!("spool/outbox/{name}")), answer);
        assert!(sandbox.path("spool/archive").join(name).with_extension("in").exists());
    }
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn the_other_folders_store_such_names_under_substitutes() {
    let sandbox = hasty();
    let _mounts = ["archive", "quarantine", "logs"].map(|it| Mount::exfat(&sandbox, it));
    drop_all(&sandbox, &[("A.in", KEYS), ("B.in", "bad\n")]);
    once(&sandbox).exits(1);
    drop_all(
        &sandbox,
        &[("a.in", CLUBS), ("a:b/12:30.in", CLUBS), ("b.in", "worse\n"), ("c?.in", BROKEN)],
    );
    let ran = once(&sandbox);
    ran.fails(1, "2 solved, 2 quarantined");
    assert_contains(
        &ran.stderr,
        "a:b/12:30.in: the archive cannot hold this name, and has it as a_b~",
    );
    assert_eq!(sandbox.files("spool/outbox"), ["A.out", "a.out", "a:b/12:30.out"]);
    assert_eq!(versions(&sandbox, "spool/archive", ""), [KEYS, CLUBS, CLUBS]);
    assert_eq!(sandbox.read("spool/quarantine/B.in"), "bad\n");
    assert_eq!(["quarantine", "logs"].map(|it| sandbox.files(format!("spool/{it}")).len()), [6, 6]);

    sandbox.write("config.toml", "[retention]\narchive = '1ns'\nquarantine = '1ns'\nlogs = '1ns'");
    once(&sandbox).exits(0);
    assert_eq!(
        ["archive", "quarantine", "logs"].map(|it| sandbox.files(format!("spool/{it}"))),
        [NOTHING; 3]
    );
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn an_archive_that_rounds_times_gathers_no_duplicates() {
    let sandbox = hasty();
    let _archive = Mount::exfat(&sandbox, "archive");
    drop_all(&sandbox, &[("x.in", CLUBS)]);
    (0..3).for_each(|_| super::crashes::kill_at(&sandbox, "copied"));
    once(&sandbox).fails(0, "1 solved");
    assert_eq!(sandbox.files("spool/archive"), ["x.in"]);
}
