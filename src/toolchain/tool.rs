//! Finds an installed compiler or interpreter, and what it needs to read.
//!
//! Version managers put shims on `PATH`, which are slow and read the user's home. Each is resolved
//! once, outside the sandbox, to the program that it would start.

use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, ffi::OsString, io};

use rustix::fs::{Access, access};

use crate::fault::is_machine_fault;
use crate::sandbox::search_path;

pub(super) const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

pub(crate) struct Tool {
    /// Its last link is not followed, since some programs act on the name that they are called by.
    pub(crate) path: PathBuf,
    /// Its installation, and never a whole home folder.
    pub(crate) readable: Vec<PathBuf>,
}

impl Tool {
    /// `name` is looked up on `PATH`, unless it has a `/`. An error is the machine's fault.
    pub(crate) fn find(name: &str) -> io::Result<Option<Self>> {
        let mut paths = candidates(name).filter_map(|path| behind_any_shim(path, name).transpose());
        let Some(path) = paths.next().transpose()? else { return Ok(None) };
        let real = path.canonicalize()?;
        let readable = [installation(&path), installation(&real), vec![real]].concat();
        Ok(Some(Self { path, readable }))
    }

    /// Changes when the program is upgraded, or when a library of Python's comes or goes.
    pub(super) fn identity(&self) -> String {
        let is_python = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"py"))
        };
        let prefix = self.path.ancestors().nth(2).filter(|_| is_python(&self.path));
        let libs = prefix.into_iter().flat_map(|top| [top.join("lib"), top.join("local/lib")]);
        let versions =
            libs.flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = versions
            .filter(|version| is_python(version))
            .flat_map(|version| ["site-packages", "dist-packages"].map(|name| version.join(name)))
            .chain([self.path.clone()])
            .collect();
        paths.sort();
        paths.iter().map(|path| identity(path)).collect()
    }
}

pub(super) fn identity(path: &Path) -> String {
    let stamp = |it: std::fs::Metadata| format!("{} {}.{}", it.len(), it.mtime(), it.mtime_nsec());
    let real = path.canonicalize().unwrap_or_default();
    format!(
        "{} {} {}",
        path.display(),
        real.display(),
        path.metadata().map(stamp).unwrap_or_default()
    )
}

/// The executables that `name` may mean, in the order of `PATH`.
pub(super) fn candidates(name: &str) -> impl Iterator<Item = PathBuf> {
    let paths: Vec<_> = if name.contains('/') {
        path::absolute(name).into_iter().collect()
    } else {
        env::split_paths(&search_path()).map(|folder| folder.join(name)).collect()
    };
    // A relative entry of `PATH` could find a file that somebody handed in.
    paths.into_iter().filter(|path| path.is_absolute() && is_executable(path))
}

pub(super) fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// `None` if `path` is a shim that leads nowhere, or a compiler cache.
fn behind_any_shim(path: PathBuf, name: &str) -> io::Result<Option<PathBuf>> {
    let (folder, real) = (path.with_file_name(""), path.canonicalize()?);
    let inode = |path: &Path| path.metadata().ok().map(|metadata| metadata.ino());
    let rustup = folder.join("rustup");
    if real.ends_with("ccache") || real.ends_with("sccache") {
        Ok(None)
    } else if inode(&rustup) == inode(&path) {
        ask_manager(&rustup, name)
    } else if folder.ends_with("shims") {
        manager_of(&folder).map_or(Ok(None), |manager| ask_manager(&manager, name))
    } else {
        Ok(Some(path))
    }
}

/// pyenv, asdf, mise and their like keep `shims` in a folder that bears their name.
fn manager_of(shims: &Path) -> Option<PathBuf> {
    let home = shims.parent()?;
    let manager = home.file_name()?.to_str()?.trim_start_matches('.');
    let own = Some(home.join("bin").join(manager)).filter(|path| path.is_file());
    own.or_else(|| candidates(manager).next())
}

fn ask_manager(manager: &Path, name: &str) -> io::Result<Option<PathBuf>> {
    // The working directory may hold hand-ins, whose files must not choose the version.
    let mut command = Command::new(manager);
    command.args(["which", name]).current_dir("/").stdin(Stdio::null()).stderr(Stdio::null());
    match command.output() {
        Ok(output) if output.status.success() => {
            let path = PathBuf::from(OsString::from_vec(output.stdout.trim_ascii().to_vec()));
            Ok(path.is_file().then_some(path))
        }
        Err(error) if is_machine_fault(&error) => Err(error),
        _ => Ok(None),
    }
}

/// The folders that were installed along with `program`.
fn installation(program: &Path) -> Vec<PathBuf> {
    let Some(prefix) =
        program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent)
    else {
        return Vec::new();
    };
    let parts = ["lib", "lib64", "libexec", "pkg"].map(|part| prefix.join(part));
    let holds_more = env::home_dir().is_some_and(|home| home.starts_with(prefix))
        || ["/", "/usr", "/usr/local", "/opt"].iter().any(|shared| prefix == Path::new(shared))
        || prefix.ends_with(".local");
    if holds_more || !parts.iter().any(|part| part.is_dir()) {
        [&parts[..], &[prefix.join("bin")]].concat()
    } else {
        vec![prefix.to_owned()]
    }
}
