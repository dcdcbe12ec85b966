//! What a confined program may read: the system's software, and what its caller adds.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::fault::is_machine_fault;

/// Installed software, and the few settings and facts about the machine that runtimes read.
/// It is not all of `/usr`, since containers often keep a user's files in `/usr/src`.
const SYSTEM: &str = "
    /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store
    /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include /usr/share
    /usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/include
    /etc/alternatives /etc/ld.so.cache /etc/localtime /etc/ssl/openssl.cnf
    /dev/null /dev/zero /dev/random /dev/urandom
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage";

/// The kernel follows no more in one path.
const MOST_LINKS: u32 = 40;

/// The files and folders that a program may read and execute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Access(Arc<Paths>);

/// A path need not be UTF-8, so each travels to the supervisor as an `OsString`.
#[derive(Debug, Serialize, Deserialize)]
struct Paths {
    roots: Vec<OsString>,
    /// Only those that lie inside a root.
    secret: Vec<OsString>,
    ways: Vec<(OsString, Option<OsString>)>,
}

/// What an [`Access`] comes to at one moment. Nothing else needs to exist for the program.
pub(super) struct Grant {
    /// They are sorted, have no link in them, and none lies inside another.
    pub(super) readable: Vec<PathBuf>,
    pub(super) ways: Ways,
}

/// What lies on the way to readable files, by the names that programs use for them: each link with
/// its target, and each folder that a `..` leads out of.
pub(super) type Ways = BTreeMap<PathBuf, Option<PathBuf>>;

/// Only a clone is equal. The same paths, found at another time, may lead to other files.
impl PartialEq for Access {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Access {
    /// The system's software and `readable`, less any of the `secret` paths that lie inside those.
    pub(crate) fn new(readable: &[PathBuf], secret: &[PathBuf]) -> Self {
        static INSTALLED: LazyLock<(Vec<PathBuf>, Ways)> = LazyLock::new(|| {
            let mut ways = Ways::new();
            (real(SYSTEM.split_whitespace(), &mut ways), ways)
        });
        let (mut roots, mut ways) = INSTALLED.clone();
        roots.extend(real(readable, &mut ways));
        let is_inside_a_root =
            |path: &PathBuf| roots.iter().any(|root| path != root && path.starts_with(root));
        let temporary = std::env::temp_dir();
        let secret = secret.iter().chain([&temporary]).flat_map(|path| path.canonicalize());
        Self(Arc::new(Paths {
            secret: secret.filter(is_inside_a_root).map(OsString::from).collect(),
            roots: roots.into_iter().map(OsString::from).collect(),
            ways: ways.into_iter().map(|(path, to)| (path.into(), to.map(Into::into))).collect(),
        }))
    }

    /// Its readable files can also be reached by these `names`.
    pub(super) fn grant(&self, names: &[PathBuf]) -> io::Result<Grant> {
        let ways = self.0.ways.iter().map(|(path, to)| (path.into(), to.as_ref().map(Into::into)));
        let mut grant = Grant { readable: Vec::new(), ways: ways.collect() };
        real(names, &mut grant.ways);
        let secret: Vec<_> = self.0.secret.iter().map(Path::new).collect();
        self.0.roots.iter().try_for_each(|root| grant.add(root.into(), &secret))?;
        grant.readable.sort();
        grant.readable.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(grant)
    }
}

impl Grant {
    /// Whether `path`, which has no link in it, is readable or lies on the way to what is.
    pub(super) fn shows(&self, path: &Path) -> bool {
        self.can_read(path)
            || self.readable.iter().chain(self.ways.keys()).any(|end| end.starts_with(path))
    }

    pub(super) fn can_read(&self, path: &Path) -> bool {
        // Whatever lies inside a folder is sorted right behind it.
        let behind = self.readable.partition_point(|readable| readable.as_path() <= path);
        self.readable[..behind].last().is_some_and(|readable| path.starts_with(readable))
    }

    /// Landlock cannot take a right away, so a folder with a secret in it is granted entry by entry.
    fn add(&mut self, path: PathBuf, secret: &[&Path]) -> io::Result<()> {
        if !secret.iter().any(|secret| *secret != path && secret.starts_with(&path)) {
            self.readable.push(path);
            return Ok(());
        }
        for entry in if_present(fs::read_dir(path))?.into_iter().flatten() {
            let path = entry?.path();
            if let Ok(target) = fs::read_link(&path) {
                self.ways.insert(path, Some(target));
            } else if !secret.contains(&path.as_path()) {
                self.add(path, secret)?;
            }
        }
        Ok(())
    }
}

/// A granted file that is gone or forbidden is left out. One that the machine fails to open must
/// not be, since the program would then fail for the lack of it.
pub(super) fn if_present<T>(opened: Result<T, impl Into<io::Error>>) -> io::Result<Option<T>> {
    match opened.map_err(Into::into) {
        Err(error) if is_machine_fault(&error) => Err(error),
        opened => Ok(opened.ok()),
    }
}

/// Those of `paths` that exist, without links. What they lead through is added to `ways`.
fn real(paths: impl IntoIterator<Item: AsRef<Path>>, ways: &mut Ways) -> Vec<PathBuf> {
    let paths = paths.into_iter().flat_map(std::path::absolute);
    paths.filter_map(|path| follow("/".into(), &path, ways, &mut 0)).collect()
}

fn follow(mut reached: PathBuf, path: &Path, ways: &mut Ways, links: &mut u32) -> Option<PathBuf> {
    for part in path.components() {
        match part {
            Component::Normal(name) => match fs::read_link(reached.join(name)) {
                Ok(target) if *links < MOST_LINKS => {
                    *links += 1;
                    ways.insert(reached.join(name), Some(target.clone()));
                    reached = follow(reached, &target, ways, links)?;
                }
                Err(error) if error.raw_os_error() == Some(libc::EINVAL) => reached.push(name),
                _ => return None,
            },
            Component::ParentDir if reached.parent().is_some() => {
                ways.insert(reached.clone(), None);
                reached.pop();
            }
            Component::RootDir => reached = "/".into(),
            _ => {}
        }
    }
    Some(reached)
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
        let grant = access.grant(&[]).unwrap();
        let own: Vec<_> = grant.readable.iter().flat_map(|path| path.strip_prefix(&root)).collect();
        assert!(grant.shows(&root.join("work")) && !grant.shows(&root.join("work/tests")));
        assert_eq!(own, ["bin", "work/notes"].map(Path::new));
    }
}
