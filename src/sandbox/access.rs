//! What a confined program may read: the system's software, and what its caller adds.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

/// Installed software, and the few settings and facts about the machine that runtimes read.
/// It is not all of `/usr`, since containers often keep a user's files in `/usr/src`.
const SYSTEM: &str = "
    /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store
    /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include /usr/share
    /usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/include
    /etc/ld.so.cache /etc/localtime /etc/ssl/openssl.cnf
    /dev/zero /dev/random /dev/urandom
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage";

/// The files and folders that a program may read and execute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Access(Arc<[OsString]>);

/// Only a clone is equal. The same paths, found at another time, may lead to other files.
impl PartialEq for Access {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Access {
    /// The system's software and `readable`, less any of the `secret` paths that lie inside those.
    pub(crate) fn new(readable: &[PathBuf], secret: &[PathBuf]) -> Self {
        static FOUND: LazyLock<Vec<PathBuf>> = LazyLock::new(|| real(SYSTEM.split_whitespace()));
        let mut roots = [FOUND.clone(), real(readable)].concat();
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer) && FOUND.contains(inner));
        let secret = [real(secret), real([std::env::temp_dir()])].concat();
        let mut granted = Vec::new();
        roots.into_iter().for_each(|root| grant(root, &secret, &mut granted));
        Self(granted.into())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(Path::new)
    }
}

fn real(paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect()
}

/// Landlock cannot take a right away, so a folder with a secret in it is granted entry by entry.
fn grant(path: PathBuf, secret: &[PathBuf], granted: &mut Vec<OsString>) {
    if !secret.iter().any(|secret| *secret != path && secret.starts_with(&path)) {
        return granted.push(path.into());
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        if !is_link && !secret.contains(&entry.path()) {
            grant(entry.path(), secret, granted);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_inside_a_readable_folder_is_left_out() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for inner in ["bin", "work/tests", "work/notes"] {
            fs::create_dir_all(root.join(inner)).unwrap();
        }
        std::os::unix::fs::symlink("work/tests", root.join("link")).unwrap();
        let access = Access::new(std::slice::from_ref(&root), &[root.join("work/tests")]);
        let mut own: Vec<_> = access.paths().filter_map(|it| it.strip_prefix(&root).ok()).collect();
        own.sort();
        assert_eq!(own, ["bin", "work/notes"].map(Path::new));
    }
}
