//! Starts a program without copying the caller. This is for a supervisor, which has only one thread
//! and no signal handlers.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{io, ptr};

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::signals;

/// The child's stack until `exec`, in units of 16 bytes. It needs a small part of this.
const STACK: usize = 16 << 10;

/// A program with its arguments and variables, which can be started any number of times.
pub(crate) struct Exec {
    argv: Strings,
    env: Strings,
    stack: Box<[MaybeUninit<u128>]>,
}

/// What a child has of its parent's memory until `exec`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Memory {
    /// This is faster, but the kernel's record of the child's peak starts at the parent's peak.
    Shared,
    Copied,
}

/// A list of strings as C takes it.
struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

struct Child<'a> {
    argv: &'a Strings,
    env: &'a Strings,
    streams: [BorrowedFd<'a>; 3],
    prepare: &'a dyn Fn() -> io::Result<()>,
    error: &'a AtomicI32,
}

impl Exec {
    /// The first of `argv` is the program's path, and each of `env` is `NAME=value`.
    pub(crate) fn new(
        argv: impl Iterator<Item = OsString>,
        env: impl Iterator<Item = OsString>,
    ) -> io::Result<Self> {
        let (argv, env) = (Strings::new(argv)?, Strings::new(env)?);
        // For a script without `#!`, the C library copies the list of arguments to the stack.
        let stack = Box::new_uninit_slice(STACK + argv.pointers.len());
        Ok(Self { argv, env, stack })
    }

    /// Starts it with these standard `streams`, in a child that first runs `prepare`. That must not
    /// allocate: the child can be killed at any moment, and the allocator may be ours. Only a
    /// supervisor may call this, since it has one thread and no signal handlers.
    pub(crate) fn spawn(
        &mut self,
        memory: Memory,
        streams: [BorrowedFd; 3],
        prepare: &dyn Fn() -> io::Result<()>,
    ) -> io::Result<Pid> {
        extern "C" fn enter(child: *mut c_void) -> c_int {
            // SAFETY: `spawn` passes its own `Child`, and sleeps for as long as this function runs.
            let child = unsafe { &*child.cast::<Child>() };
            let error = child.become_the_program();
            child.error.store(error.raw_os_error().unwrap_or(libc::EINVAL), Ordering::SeqCst);
            1
        }

        let error = shared_number()?;
        let mut child = Child { argv: &self.argv, env: &self.env, streams, prepare, error };
        let sharing = if memory == Memory::Shared { libc::CLONE_VM } else { 0 };
        let flags = sharing | libc::CLONE_VFORK | libc::SIGCHLD;
        let top = self.stack.as_mut_ptr_range().end;
        // SAFETY: the child has a stack of its own. Our only thread sleeps until the child has
        // called `exec` or ended, so the two never use the same memory at once.
        let id = unsafe { libc::clone(enter, top.cast(), flags, (&raw mut child).cast()) };
        let id = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
        match error.swap(0, Ordering::SeqCst) {
            0 => Ok(id),
            code => {
                let _ = waitpid(Some(id), WaitOptions::empty());
                Err(io::Error::from_raw_os_error(code))
            }
        }
    }
}

impl Child<'_> {
    /// Returns only if that fails.
    fn become_the_program(&self) -> io::Error {
        let [input, output, errors] = self.streams;
        let redirected =
            dup2_stdin(input).and_then(|()| dup2_stdout(output)).and_then(|()| dup2_stderr(errors));
        if let Err(error) = redirected {
            return error.into();
        }
        signals::unblock_all();
        if let Err(error) = (self.prepare)() {
            return error;
        }
        let (argv, env) = (&self.argv.pointers, &self.env.pointers);
        // SAFETY: both lists end in a null pointer, and their strings are alive.
        unsafe { libc::execvpe(argv[0], argv.as_ptr(), env.as_ptr()) };
        io::Error::last_os_error()
    }
}

impl Strings {
    fn new(strings: impl Iterator<Item = OsString>) -> io::Result<Self> {
        let owned: Vec<_> =
            strings.map(|string| CString::new(string.into_vec())).collect::<Result<_, _>>()?;
        let pointers = owned.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect();
        Ok(Self { pointers, _owned: owned })
    }
}

/// A number that a child can set for us even if its memory is a copy.
fn shared_number() -> io::Result<&'static AtomicI32> {
    static NUMBER: OnceLock<&AtomicI32> = OnceLock::new();
    if let Some(number) = NUMBER.get() {
        return Ok(number);
    }
    let (size, rights) = (size_of::<AtomicI32>(), ProtFlags::READ | ProtFlags::WRITE);
    // SAFETY: the new page is aligned and full of zeroes, and is never unmapped.
    let number =
        unsafe { &*mmap_anonymous(ptr::null_mut(), size, rights, MapFlags::SHARED)?.cast() };
    Ok(NUMBER.get_or_init(|| number))
}
