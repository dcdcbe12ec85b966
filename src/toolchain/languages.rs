//! The built-in languages. A new one is a row here.

use super::jvm;

/// The words of `compile` and `run` stand between spaces, and may have the placeholders of
/// [`template`](super::template). The first word may give other names for the program after `|`.
pub(super) struct Row {
    pub(super) name: &'static str,
    /// What packages call it.
    pub(super) aliases: &'static str,
    pub(super) extensions: &'static str,
    pub(super) compile: &'static str,
    pub(super) run: &'static str,
    /// Other programs that these two start.
    pub(super) needs: &'static str,
    /// Entries of `/etc` that it reads, by the start of their names.
    pub(super) settings: &'static str,
    /// Variables, as `NAME=value`.
    pub(super) env: &'static str,
    /// A file that is laid beside the source, by name and content.
    pub(super) support: Option<(&'static str, &'static str)>,
    /// What its runtime prints when it gives up for lack of memory.
    pub(super) out_of_memory: &'static [&'static str],
    /// What its runtime prints in a crash whose cause an author would not guess, with that cause.
    pub(super) explanations: &'static [(&'static str, &'static str)],
    pub(super) encoding: SourceEncoding,
    /// Whether its runtime decodes standard input, as against handing on its bytes.
    pub(super) reads_unicode: bool,
    pub(super) compile_seconds: u64,
    /// A program that does nothing, with which `doctor` tries the language.
    pub(super) smallest: &'static str,
}

/// The encodings in which a language takes its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceEncoding {
    Utf8,
    /// UTF-8, or the one that a comment such as `# coding: cp1251` declares.
    Declared,
    /// Any that agrees with ASCII. The bytes of a literal are what the program holds.
    Bytes,
}

pub(super) const PLAIN: Row = Row {
    name: "",
    aliases: "",
    extensions: "",
    compile: "",
    run: "{program}",
    needs: "",
    settings: "",
    env: "",
    support: None,
    out_of_memory: &[],
    explanations: &[],
    encoding: SourceEncoding::Utf8,
    reads_unicode: false,
    compile_seconds: 30,
    smallest: "",
};

/// Python imports this at each start. As a script, it checks the syntax of the files that it is given
/// in a third of the time of `py_compile`, and imports itself, so that no run has to compile it.
const PYTHON_SUPPORT: &str = r#"import sys
sys.setrecursionlimit(10**9)
if __name__ == "__main__":
    sys.dont_write_bytecode, sys.tracebacklimit = False, 0
    import sitecustomize
    for name in sys.argv[1:]:
        compile(open(name, "rb").read(), name, "exec")
"#;

const PYTHON: Row = Row {
    name: "python",
    aliases: "python3 python3numpy pypy3",
    extensions: "py py3 pyw",
    smallest: "pass",
    reads_unicode: true,
    compile: "python3|pypy3 -S sitecustomize.py {sources}",
    run: "python3|pypy3 {source}",
    env: "PYTHONPATH={folder} PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1",
    support: Some(("sitecustomize.py", PYTHON_SUPPORT)),
    out_of_memory: &["MemoryError"],
    explanations: &[
        (
            "RecursionError",
            "unless the program sets a lower limit itself, this is the fixed limit that Python 3.12 \
             and 3.13 have for recursion through built-in code, such as `functools.cache`; keep \
             the results in a dict instead",
        ),
        (
            "_multiprocessing.SemLock",
            "`multiprocessing` needs shared memory, which the sandbox cannot give on this machine; \
             use one process",
        ),
        (
            "multiprocessing/managers.py",
            "the sandbox has no sockets, which `multiprocessing.Manager` needs; use a `Pool`, a \
             `Queue` or a `Pipe`",
        ),
        (
            "forkserver.py",
            "the sandbox has no sockets, so `multiprocessing` needs `set_start_method('fork')`",
        ),
    ],
    encoding: SourceEncoding::Declared,
    ..PLAIN
};

const JAVA: Row = Row {
    name: "java",
    extensions: "java",
    smallest: "class A { public static void main(String[] a) {} }",
    compile: "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xss64m \
              -encoding UTF-8 -proc:none -d . {sources}",
    run: jvm::command!("-cp {folder} {class}"),
    compile_seconds: 120,
    settings: "java",
    reads_unicode: true,
    out_of_memory: &["java.lang.OutOfMemoryError", "java.lang.StackOverflowError"],
    ..PLAIN
};

/// The name of the built-in language whose files end in `extension`.
pub(crate) fn language_of_extension(extension: &str) -> Option<&'static str> {
    let has_it = |row: &&Row| row.extensions.split_whitespace().any(|own| own == extension);
    ROWS.iter().find(has_it).map(|row| row.name)
}

pub(super) const ROWS: &[Row] = &[
    Row {
        name: "c",
        aliases: "cgmp",
        extensions: "c",
        smallest: "int main(void) { return 0; }",
        compile: "gcc|clang|cc -std=gnu17 -O2 -DONLINE_JUDGE -pthread -fmax-errors=20 -I. \
                  -o {program} {sources} -lm",
        encoding: SourceEncoding::Bytes,
        ..PLAIN
    },
    Row {
        name: "cpp",
        aliases: "c++ cppgmp",
        extensions: "cpp cc cxx c++ C",
        smallest: "#include <cstdio>\nint main() {}",
        compile: "g++|clang++|c++ -std=gnu++2a -O2 -DONLINE_JUDGE -pthread -fmax-errors=20 -I. \
                  -o {program} {sources}",
        out_of_memory: &["std::bad_alloc"],
        encoding: SourceEncoding::Bytes,
        ..PLAIN
    },
    PYTHON,
    Row {
        name: "python2",
        aliases: "pypy2",
        extensions: "py2",
        compile: "python2|pypy -S sitecustomize.py {sources}",
        run: "python2|pypy {source}",
        reads_unicode: false,
        ..PYTHON
    },
    JAVA,
    Row {
        name: "rust",
        extensions: "rs",
        smallest: "fn main() {}",
        compile: "rustc --edition 2021 -O -C strip=debuginfo --cfg ONLINE_JUDGE \
                  --crate-name solution -o {program} {source}",
        env: "ONLINE_JUDGE=true",
        needs: "cc",
        reads_unicode: true,
        out_of_memory: &["memory allocation of"],
        ..PLAIN
    },
    Row {
        name: "go",
        extensions: "go",
        smallest: "package main\nfunc main() {}",
        compile: "go build -buildmode=exe -ldflags=-w -o {program} {sources}",
        env: "CGO_ENABLED=0 GO111MODULE=off GOTOOLCHAIN=local GOMAXPROCS=2 GOMEMLIMIT={heap}MiB",
        out_of_memory: &["runtime: out of memory", "cannot allocate memory", "stack overflow"],
        compile_seconds: 120,
        ..PLAIN
    },
    Row {
        name: "kotlin",
        extensions: "kt",
        smallest: "fun main() {}",
        compile: "kotlinc -J-XX:-UsePerfData -nowarn -include-runtime -d {program}.jar {sources}",
        run: jvm::command!("-jar {program}.jar"),
        compile_seconds: 120,
        ..JAVA
    },
    Row {
        name: "pascal",
        extensions: "pas pp dpr",
        smallest: "begin end.",
        compile: "fpc -M{dialect} -O2 -Sg -l- -v0e -dONLINE_JUDGE -o{program} {source}",
        settings: "fpc",
        out_of_memory: &["Runtime error 203", "EOutOfMemory"],
        encoding: SourceEncoding::Bytes,
        ..PLAIN
    },
    Row {
        name: "javascript",
        extensions: "js mjs cjs",
        smallest: ";",
        reads_unicode: true,
        compile: "node|nodejs --check {source}",
        run: "node|nodejs --stack-size={stack}000 --max-old-space-size={heap} {source}",
        out_of_memory: &["out of memory", "allocation failed", "Maximum call stack size exceeded"],
        ..PLAIN
    },
    Row {
        name: "csharp",
        extensions: "cs",
        smallest: "class A { static void Main() {} }",
        compile: "mcs -optimize+ -warn:0 -d:ONLINE_JUDGE -r:System.Numerics -out:{program}.exe {sources}",
        run: "mono {program}.exe",
        settings: "mono",
        reads_unicode: true,
        out_of_memory: &["OutOfMemoryException", "StackOverflowException"],
        ..PLAIN
    },
];
