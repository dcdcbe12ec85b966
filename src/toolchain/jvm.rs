//! Fits a Java virtual machine to a run's limits. Left alone, it sizes its heap by the machine, and
//! lets garbage run past the memory limit.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

/// What a JVM prints when its heap can grow no further.
pub(super) const HEAP_IS_FULL: &str = "Error: Java heap space";

/// The command that starts a JVM. One array must fit in the old generation, so that may grow to the
/// whole heap, and the young generation comes on top of it.
macro_rules! command {
    ($program:literal) => {
        concat!(
            "java -XX:+UseSerialGC -XX:-UsePerfData -Xss{stack}m -Xmn{young}m -Xms{first_heap}m \
             -Xmx{whole_heap}m -XX:MinHeapFreeRatio=0 -Dfile.encoding=UTF-8 -DONLINE_JUDGE=true ",
            $program
        )
    };
}
pub(super) use command;

/// The variables for a JVM that a user's own command starts. Any script may start one, and may choose
/// its collector, so these set only sizes that suit them all.
pub(super) fn variables(memory: u64) -> Vec<(OsString, OsString)> {
    let mebibytes = memory >> 20;
    let heap = format!("-Xmx{}m -XX:-UsePerfData", (mebibytes * 3 / 4).max(8));
    // Its main thread ignores both the stack's rlimit and the other variable.
    let stack = format!("-Xss{}m", mebibytes.clamp(8, 1024));
    vec![("JAVA_TOOL_OPTIONS".into(), heap.into()), ("JDK_JAVA_OPTIONS".into(), stack.into())]
}

/// Distributions keep a JVM's settings in `/etc/java-17-openjdk` and the like.
pub(super) fn settings() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("/etc").into_iter().flatten().flatten();
    let java = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"java"));
    java.map(|entry| entry.path())
}
