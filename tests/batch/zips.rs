//! Zips, sound and otherwise.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

pub(super) fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        match text.strip_prefix("-> ") {
            Some(target) => zip.add_symlink(name, target, SimpleFileOptions::default()).unwrap(),
            None => {
                zip.start_file(name, SimpleFileOptions::default()).unwrap();
                zip.write_all(text.as_bytes()).unwrap();
            }
        }
    }
    zip.finish().unwrap().into_inner()
}

/// Overwrites a field of the first entry, in its own header and in the directory.
fn patch(mut zip: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    let directory = zip.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    for at in [offset, directory + offset + 2] {
        zip[at..at + bytes.len()].copy_from_slice(bytes);
    }
    zip
}

#[test]
fn a_zip_is_read_like_a_folder_and_can_be_made_for_upload() {
    let mut bytes =
        zip(&[("top/XXXX/01", CLUBS), ("top/XXXX/01.a", CLUBS_ANSWER), ("__MACOSX/top/1.in", "")]);
    while let Some(at) = bytes.windows(4).position(|window| window == b"XXXX") {
        bytes[at..at + 4].copy_from_slice(b"\xe2\xa5\xe1\xe2");
    }
    let workdir = Workdir::new();
    workdir.write("set.zip", bytes);
    let report = batch(&workdir, &["set.zip", "--zip", "--layout-names"], 0);
    assert_eq!(verdicts(&report), ["set.zip/top/тест/01 match"]);
    let again = batch(&workdir, &["solverd-out/upload.zip", "--out", "again"], 0);
    assert_eq!(verdicts(&again), ["upload.zip/top/тест/01 match"]);
    assert_contains(
        &workdir.run(&["batch", "set.zip"]).stderr,
        "upload.zip is from an earlier run",
    );
}

#[test]
fn a_bad_entry_is_refused_and_the_others_finish() {
    let with = |name, text| zip(&[(name, text), ("good.in", CLUBS)]);
    let large = "0".repeat(1 << 20);
    for (bytes, reason) in [
        (with("../evil.in", CLUBS), "points outside"),
        (with("/evil.in", CLUBS), "points outside"),
        (with("1.in", "-> ../good.in"), "symbolic link that leaves"),
        (patch(with("1.in", CLUBS), 6, &[1]), "encrypted"),
        (patch(with("1.in", CLUBS), 14, b"oops"), "corrupt"),
        (patch(with("1.in", CLUBS), 8, &[97]), "unusual compression"),
        (with("1.in", &large), "larger than the limit"),
        (patch(with("1.in", &large), 22, &[9, 0, 0, 0]), "corrupt"),
    ] {
        let workdir = with_files(&[("small.toml", "limits.input_size = '1 KiB'")]);
        workdir.write("set.zip", bytes);
        let report = batch(&workdir, &["set.zip", "--config", "small.toml"], 1);
        assert_eq!(
            json!([report["summary"]["refused"], report["summary"]["solved"]]),
            json!([1, 1])
        );
        assert_contains(&report["tests"].to_string(), reason);
        assert_eq!(outputs(&workdir), ["set/good.out"]);
    }
    let workdir = with_files(&[("cut.zip", "PK")]);
    assert_contains(workdir.run(&["batch", "cut.zip"]).exits(1), "cannot read the zip");
}
