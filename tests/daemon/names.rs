//! Folders that ignore letter case and forbid characters, on a real exFAT.

use super::mounts::Mount;
use super::*;

fn drop_all(workdir: &Workdir, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| drop(workdir.write(format!("spool/inbox/{name}"), text)));
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn a_name_that_the_outbox_cannot_hold_costs_one_file() {
    let workdir = hasty();
    let _outbox = Mount::exfat(&workdir, "outbox");
    drop_all(&workdir, &[("A.in", KEYS), ("Dir/x.in", KEYS), ("Ї.in", KEYS)]);
    once(&workdir).fails(0, "3 solved");
    let odd = ["a.in", "dir/x.in", "ї.in", "12:30.in", "why?/x.in"];
    drop_all(&workdir, &odd.map(|name| (name, CLUBS)));
    drop_all(&workdir, &[("Dir/x.in", CLUBS)]);
    once(&workdir).fails(1, "1 solved, 5 quarantined");
    assert_eq!(workdir.files("spool/outbox"), ["A.out", "Dir/x.out", "Ї.out"]);
    assert_eq!(versions(&workdir, "spool/outbox", ""), ["2\n1\n", CLUBS_ANSWER, "2\n1\n"]);
    assert_contains(&workdir.read("spool/quarantine/a.err"), "letter case, and `A.out` is there");
    assert_contains(&workdir.read("spool/quarantine/12:30.err"), "forbids a character");
    assert_nothing_hidden(&workdir);
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn of_two_letter_cases_that_come_together_one_is_answered() {
    let workdir = hasty();
    let _outbox = Mount::exfat(&workdir, "outbox");
    for i in 0..30 {
        drop_all(&workdir, &[(&format!("X{i}.in"), KEYS), (&format!("x{i}.in"), CLUBS)]);
    }
    once(&workdir).fails(1, "30 solved, 30 quarantined");
    for name in workdir.files("spool/outbox") {
        let answer = if name.starts_with('X') { "2\n1\n" } else { CLUBS_ANSWER };
        assert_eq!(workdir.read(format!("spool/outbox/{name}")), answer);
        assert!(workdir.path("spool/archive").join(name).with_extension("in").exists());
    }
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn the_other_folders_store_such_names_under_substitutes() {
    let workdir = hasty();
    let _mounts = ["archive", "quarantine", "logs"].map(|folder| Mount::exfat(&workdir, folder));
    drop_all(&workdir, &[("A.in", KEYS), ("B.in", "bad\n")]);
    once(&workdir).exits(1);
    drop_all(
        &workdir,
        &[("a.in", CLUBS), ("a:b/12:30.in", CLUBS), ("b.in", "worse\n"), ("c?.in", BROKEN)],
    );
    let ran = once(&workdir);
    ran.fails(1, "2 solved, 2 quarantined");
    assert_contains(
        &ran.stderr,
        "a:b/12:30.in: the archive cannot hold this name, and has it as a_b~",
    );
    assert_eq!(workdir.files("spool/outbox"), ["A.out", "a.out", "a:b/12:30.out"]);
    assert_eq!(versions(&workdir, "spool/archive", ""), [KEYS, CLUBS, CLUBS]);
    assert_eq!(workdir.read("spool/quarantine/B.in"), "bad\n");
    assert_eq!(
        ["quarantine", "logs"].map(|folder| workdir.files(format!("spool/{folder}")).len()),
        [6, 6]
    );

    workdir.write("config.toml", "[retention]\narchive = '1ns'\nquarantine = '1ns'\nlogs = '1ns'");
    once(&workdir).exits(0);
    assert_eq!(
        ["archive", "quarantine", "logs"].map(|folder| workdir.files(format!("spool/{folder}"))),
        [NOTHING; 3]
    );
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn an_archive_that_rounds_times_gathers_no_duplicates() {
    let workdir = hasty();
    let _archive = Mount::exfat(&workdir, "archive");
    drop_all(&workdir, &[("x.in", CLUBS)]);
    (0..3).for_each(|_| super::crashes::kill_at(&workdir, "copied"));
    once(&workdir).fails(0, "1 solved");
    assert_eq!(workdir.files("spool/archive"), ["x.in"]);
}
