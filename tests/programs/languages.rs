//! The same limits, held against C++, Python and Java.
//!
//! Each program reads a word and a number, and does what the word says.

use super::*;

const CPP: &str = r#"
#include <iostream>
#include <vector>
int depth(int n) { volatile char frame[64] = {}; return n ? depth(n - 1) + 1 + frame[0] : 0; }
int main() {
    std::string word; int n; std::cin >> word >> n;
    std::vector<std::vector<char>> held;
    if (word == "hold") for (int i = 0; i < n; i++) held.emplace_back(1 << 20, 1);
    if (word == "churn") for (int i = 0; i < n; i++) held = {std::vector<char>(1 << 20, 1)};
    if (word == "recurse") n = depth(n);
    while (word == "spin") asm("");
    while (word == "print") std::cout << "more and more\n";
    if (word == "throw") throw std::runtime_error("out of ideas");
    std::cout << n << "\n";
}"#;

const PYTHON: &str = r#"
word, n = input().split()
if word == "hold": held = [b"x" * 2**20 for _ in range(int(n))]
if word == "churn":
    for _ in range(int(n)): held = b"x" * 2**20
while word == "spin": pass
while word == "print": print("more and more" * 100)
if word == "throw": raise ValueError("out of ideas")
print(n)
"#;

const JAVA: &str = r#"
public class Sum {
    static int depth(int n) { return n == 0 ? 0 : depth(n - 1) + 1; }
    public static void main(String[] args) {
        var in = new java.util.Scanner(System.in);
        String word = in.next(); int n = in.nextInt();
        if (word.equals("recurse")) { System.out.println(depth(n)); return; }
        var held = new java.util.ArrayList<byte[]>();
        for (int i = 0; i < n * 64; i++) {
            held.add(new byte[1 << 14]);
            if (word.equals("churn")) held.clear();
        }
        while (word.equals("spin")) {}
        while (word.equals("print")) System.out.println("more and more".repeat(100));
        if (word.equals("throw")) throw new RuntimeException("out of ideas");
        System.out.println(n);
    }
}"#;

/// Holds `command` to each limit in turn.
fn exercise(workdir: &Workdir, command: &str) {
    let limit = |time| {
        let limits = format!("time = '{time}'\nmemory = '256 MiB'\noutput = '1 MiB'");
        workdir.write("config.toml", format!("[problems.sum]\ncommand = {command}\n{limits}"));
    };
    limit("1s");
    solve(workdir, "spin 0").fails(1, "time limit");
    limit("90s");
    assert_eq!(answer(workdir, "hold 128"), "128\n");
    assert_eq!(answer(workdir, "churn 2000"), "2000\n");
    solve(workdir, "hold 1000").fails(1, "memory limit");
    solve(workdir, "print 0").fails(1, "output limit");
    solve(workdir, "throw 0").fails(1, "out of ideas");
}

fn compile(workdir: &Workdir, compiler: &str, args: &[&str]) {
    let ran = finish(workdir.program(compiler).args(args), b"");
    assert_eq!(ran.code, 0, "{ran:?}");
}

#[test]
#[ignore = "needs g++"]
fn cpp() {
    let workdir = Workdir::new();
    workdir.write("sum.cpp", CPP);
    compile(&workdir, "g++", &["sum.cpp", "-o", "sum"]);
    exercise(&workdir, "['./sum']");
    assert_eq!(answer(&workdir, "recurse 1000000"), "1000000\n");
}

#[test]
#[ignore = "needs Python"]
fn python() {
    let workdir = Workdir::new();
    workdir.write("sum.py", PYTHON);
    exercise(&workdir, "['python3', 'sum.py']");
    workdir.write("config.toml", workdir.read("config.toml") + "\nsandbox = true");
    assert_eq!(answer(&workdir, "hold 8"), "8\n");
}

#[test]
#[ignore = "needs Python"]
fn memory_that_forked_children_share_counts_once() {
    let workdir = Workdir::new();
    let script = "import os, time\nheld = b'x' * (100 << 20)\nos.fork(); os.fork(); time.sleep(1)";
    workdir.write("sum.py", script);
    let table = "[problems.sum]\ncommand = ['python3', 'sum.py']\nmemory = '200 MiB'";
    workdir.write("config.toml", table);
    assert_eq!(answer(&workdir, ""), "");
}

#[test]
#[ignore = "needs a JDK"]
fn java() {
    let workdir = Workdir::new();
    workdir.write("Sum.java", JAVA);
    compile(&workdir, "javac", &["Sum.java"]);
    exercise(&workdir, "['java', '-cp', '.', 'Sum']");
    assert_eq!(answer(&workdir, "recurse 1000000"), "1000000\n");
    assert!(!solve(&workdir, "throw 0").stderr.contains("Picked up"));
    workdir.write("config.toml", workdir.read("config.toml") + "\nsandbox = true");
    assert_eq!(answer(&workdir, "hold 8"), "8\n");
}
