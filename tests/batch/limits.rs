//! Archives whose entries are too many, or have names that are too long or too deep.

use std::io::Write;

use super::archives::tar;
use super::zips::zip;
use super::*;

/// Why the archive is refused, by a process whose memory is capped.
#[track_caller]
fn refusal(archive: &[u8]) -> String {
    let workdir = Workdir::new();
    workdir.write("set", archive);
    let capped = r#"ulimit -d 120000; exec "$0" batch --json --workers 1 set"#;
    let ran = finish(workdir.program("sh").args(["-c", capped, BINARY]), b"");
    let report: Value = serde_json::from_str(ran.exits(1)).unwrap();
    assert_eq!(verdicts(&report), ["set refused"]);
    report["tests"][0]["reason"].as_str().unwrap().to_owned()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn in_each_format(name: &str) -> [Vec<u8>; 3] {
    let plain = tar(&[(name, CLUBS.as_bytes())]);
    [zip(&[(name, CLUBS)]), gzip(&plain), plain]
}

#[test]
fn a_name_may_be_long_and_deep_only_up_to_the_limits() {
    let deep = |folders| "a/".repeat(folders) + "1.in";
    let long =
        |bytes: usize| format!("{}/", "a".repeat(203)).repeat(4) + &"1".repeat(bytes - 819) + ".in";
    for (name, reason) in
        [(deep(65), "64 folders within"), (long(1025), "1024 bytes"), (deep(30_000), "1024 bytes")]
    {
        in_each_format(&name).iter().for_each(|archive| assert_contains(&refusal(archive), reason));
    }
    assert_contains(&refusal(include_bytes!("archives/deep.7z")), "64 folders within");
    for archive in [deep(64), long(1024)].iter().flat_map(|name| in_each_format(name)) {
        let workdir = Workdir::new();
        workdir.write("set", archive);
        assert_eq!(batch(&workdir, &["set"], 0)["summary"]["solved"], 1);
    }
}

#[test]
fn a_zip_of_a_million_entries_is_refused_before_they_are_loaded() {
    let count: u64 = 1_000_000;
    let one = zip(&[("0000000.in", "")]);
    let find = |signature: &[u8]| one.windows(4).position(|window| window == signature).unwrap();
    let (start, end) = (find(b"PK\x01\x02"), find(b"PK\x05\x06"));
    let mut archive = one[..start].to_vec();
    for number in 0..count {
        archive.extend(&one[start..start + 46]);
        archive.extend(format!("{number:07}.in").bytes());
        archive.extend(&one[start + 56..end]);
    }
    let (start, end) = (start as u64, archive.len() as u64);
    archive.extend(b"PK\x06\x06\x2c\0\0\0\0\0\0\0\x2d\0\x2d\0\0\0\0\0\0\0\0\0");
    archive.extend([count, count, end - start, start].map(u64::to_le_bytes).as_flattened());
    archive.extend([&b"PK\x06\x07\0\0\0\0"[..], &end.to_le_bytes(), &[1, 0, 0, 0]].concat());
    archive.extend([&b"PK\x05\x06\0\0\0\0"[..], &[0xff; 12], &[0; 2]].concat());
    assert_contains(&refusal(&archive), "more than 320000 entries");
}

#[test]
fn a_tar_of_too_many_entries_or_folders_is_refused() {
    let one = tar(&[("1.in", b"")]);
    assert_contains(&refusal(&gzip(&one[..512].repeat(1000)).repeat(1000)), "320000 entries");

    let names: Vec<_> = (0..6000).map(|top| format!("{top}/{}1.in", "a/".repeat(60))).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), &b""[..])).collect();
    assert_contains(&refusal(&tar(&files)), "320000 folders");
}
