//! Archives of every format, archives inside others, and links.
//!
//! The files in `archives/` were made by GNU tar, 7-Zip and Python. Each holds `g1/` with a right
//! answer and a wrong one, and `g2`, which is a link to it or a copy. The zstd tar has two frames.
//! `large-dictionary.7z` is an exception: its header was edited to ask for 2 GiB. `deep.7z` has a
//! test below 65 folders, and `large-file.7z` a solution beside a file of 20 MB.

use std::os::unix::fs::symlink;

use super::zips::zip;
use super::*;

const FORMATS: [&str; 8] = [
    "set.tar.gz",
    "set.tar.xz",
    "set.tar.bz2",
    "set.tar.zst",
    "set.7z",
    "lzma.zip",
    "bzip2.zip",
    "zstd.zip",
];

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/batch/archives/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub(super) fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, *bytes).unwrap();
    }
    tar.into_inner().unwrap()
}

fn skipped(report: &Value) -> Vec<String> {
    let line = |file: &Value| format!("{}: {}", file["name"], file["reason"]).replace('"', "");
    report["skipped"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn every_format_is_known_by_its_content() {
    for format in FORMATS {
        let workdir = Workdir::new();
        workdir.write("s.kpp", fixture(format));
        let expected = ["g1", "g2"].map(|group| {
            [format!("s.kpp/{group}/1.in match"), format!("s.kpp/{group}/2.in expected-wrong")]
        });
        assert_eq!(verdicts(&batch(&workdir, &["s.kpp"], 1)), expected.concat(), "{format}");
    }
}

#[test]
fn an_archive_that_cannot_be_read_says_why() {
    let plain = tar(&[("1.in", &[b'1'; 2000])]);
    let mut cases = vec![
        (b"Rar!\x1a\x07\x01\0".to_vec(), "RAR format"),
        (fixture("encrypted.7z"), "encrypted"),
        (plain[..1000].to_vec(), "cut short"),
        // These end after a whole file, in its padding and at the place of the next header.
        (plain[..2540].to_vec(), "cut short"),
        (plain[..2560].to_vec(), "cut short"),
        (fixture("large-dictionary.7z"), "512 MiB of memory"),
    ];
    for format in FORMATS {
        let bytes = fixture(format);
        cases.push((bytes[..bytes.len() - 30].to_vec(), "cannot read the"));
    }
    for (bytes, reason) in cases {
        let workdir = Workdir::new();
        workdir.write("set", bytes);
        let report = batch(&workdir, &["set"], 1);
        assert_eq!(verdicts(&report), ["set refused"]);
        assert_contains(report["tests"][0]["reason"].as_str().unwrap(), reason);
    }
}

#[test]
fn archives_are_opened_unless_they_lie_beside_tests() {
    let workdir = with_files(&[
        ("all/c/1.in", CLUBS),
        ("all/d/problem.yaml", ""),
        ("all/d/data/1.in", CLUBS),
    ]);
    let one = zip(&[("1.in", CLUBS)]);
    workdir.write("all/a/tests.tar", tar(&[("inner.zip", &one)]));
    workdir.write("all/b/in.zip", zip(&[("1.txt", CLUBS)]));
    workdir.write("all/b/out.zip", zip(&[("1.txt", CLUBS_ANSWER)]));
    for skipped in ["all/b/notes.docx", "all/c/backup.zip", "all/d/attachments/samples.zip"] {
        workdir.write(skipped, &one);
    }
    let report = batch(&workdir, &["all"], 0);
    let expected = [
        "all/a/tests.tar/inner.zip/1.in solved",
        "all/b/in.zip/1.txt match",
        "all/c/1.in solved",
        "all/d/data/1.in solved",
    ];
    assert_eq!(verdicts(&report), expected);
    assert_eq!(outputs(&workdir)[0], "all/a/tests/inner/1.out");
    assert_contains(&skipped(&report)[1], "all/c/backup.zip: a zip, which is opened only");
    assert_eq!(skipped(&report).len(), 4);
}

#[test]
fn depth_and_unpacked_size_are_bounded() {
    let workdir = Workdir::new();
    let four_deep = (0..3).fold(zip(&[("1.in", CLUBS)]), |inner, _| tar(&[("x", &inner)]));
    workdir.write("4.tar", &four_deep);
    workdir.write("5.tar", tar(&[("x", &four_deep)]));
    workdir.run(&["batch", "4.tar"]).exits(0);
    assert_contains(workdir.run(&["batch", "5.tar"]).exits(1), "no more than 4 deep");

    workdir.write("set.tgz", fixture("set.tar.gz"));
    let with_limit = |limit| workdir.run(&["batch", "set.tgz", "--unpack-limit", limit]).stdout;
    assert_contains(&with_limit("1 KiB"), "unpacks to more than the limit of 1.0 KiB");
    assert_contains(&with_limit("1 MiB"), "2 match");
    let mut homeless = workdir.command(&["batch", "set.tgz"]);
    finish(homeless.env("TMPDIR", workdir.path("missing")), b"").fails(3, "TMPDIR");
}

#[test]
fn links_are_followed_inside_the_set_and_named_where_they_leave_or_loop() {
    let links = [("g2", "g1"), ("g1/up", ".."), ("away", "../other"), ("self.in", "self.in")];
    let workdir = with_files(&[("set/g1/1.in", CLUBS), ("other/1.in", CLUBS)]);
    links.iter().for_each(|(at, to)| symlink(to, workdir.path("set").join(at)).unwrap());
    let targets = links.map(|(_, to)| format!("-> {to}"));
    let mut entries = vec![("g1/1.in", CLUBS)];
    entries.extend(links.iter().zip(&targets).map(|((at, _), to)| (*at, to.as_str())));
    workdir.write("set.zip", zip(&entries));

    for set in ["set", "set.zip"] {
        let report = batch(&workdir, &[set], 1);
        let tests = ["g1/1.in solved", "g2/1.in solved", "self.in refused"];
        assert_eq!(verdicts(&report), tests.map(|test| format!("{set}/{test}")));
        let left = [("away", "leaves the set"), ("g1/up", "loops"), ("g2/up", "loops")];
        let left = left.map(|(at, why)| format!("{set}/{at}: a symbolic link that {why}"));
        assert_eq!(skipped(&report), left);
    }
    symlink("../../other/1.in", workdir.path("set/g1/2.in")).unwrap();
    assert_contains(workdir.run(&["batch", "set/g1"]).exits(0), "g1/2.in is a link that leaves");
}

#[test]
fn names_are_decoded_before_they_are_split() {
    // The second byte of 表 in Shift-JIS is a backslash.
    let (name, placeholder) = (encoding_rs::SHIFT_JIS.encode("テスト表").0, b"XXXXXXXX");
    let mut bytes = zip(&[("XXXXXXXX1.in", CLUBS)]);
    while let Some(at) = bytes.windows(8).position(|window| window == placeholder) {
        bytes[at..at + 8].copy_from_slice(&name);
    }
    let workdir = Workdir::new();
    workdir.write("s.zip", bytes);
    let report = batch(&workdir, &["s.zip"], 0);
    assert_eq!(verdicts(&report), ["s.zip/テスト表1.in solved"]);
    assert_contains(&report["warnings"].to_string(), "Shift_JIS");
    let told = batch(&workdir, &["s.zip", "--names-encoding", "cp866"], 0);
    assert_eq!(verdicts(&told), ["s.zip/ГeГXГgХ/1.in solved"]);
}

#[test]
fn links_that_multiply_are_followed_only_so_far() {
    let doubling = |steps: usize| {
        let workdir = with_files(&[(&format!("set/{steps}/1.in"), CLUBS)]);
        for step in 0..steps {
            let folder = workdir.path(format!("set/{step}"));
            fs::create_dir(&folder).unwrap();
            for name in ["x", "y"] {
                symlink(format!("../{}", step + 1), folder.join(name)).unwrap();
            }
        }
        workdir.run(&["batch", "set"])
    };
    assert_contains(doubling(3).exits(0), "15 solved");
    doubling(12).fails(2, "more than 5000 ways through links");
}

#[test]
fn zeros_may_follow_a_compressed_tar() {
    for format in FORMATS.iter().filter(|format| format.contains(".tar.")) {
        let (workdir, mut bytes) = (Workdir::new(), fixture(format));
        bytes.resize(10240, 0);
        workdir.write("set", bytes);
        assert_eq!(batch(&workdir, &["set"], 1)["summary"]["match"], 2, "{format}");
    }
}

#[test]
fn an_output_folder_that_was_packed_with_its_set_is_ignored() {
    let workdir = Workdir::new();
    let files = [("1.in", CLUBS), ("old/.solverd/lock", ""), ("old/set/1.out", CLUBS_ANSWER)];
    workdir.write("set.zip", zip(&files));
    assert_eq!(batch(&workdir, &["set.zip"], 0)["answers_without_input"], json!([]));
}
