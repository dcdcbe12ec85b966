//! Spares `solve` and `check` the work that a process usually does before `main`.
//!
//! This file belongs to the binary and not to the library. `packaging/link.rs` turns it on.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};
use std::process::ExitCode;

// With its own copy of the unwinder, the process does not load libgcc_s.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {
    /// Sets up Rust's runtime, and then calls our `main`.
    fn __real_main(count: c_int, arguments: *const *const c_char) -> c_int;
}

/// The exit code of a Rust program that has panicked.
const PANICKED: c_int = 101;

/// The C library calls this in the place of `main`.
///
/// Most of the runtime's set-up reads `/proc/self/maps`, only to word the message for a stack
/// overflow. The two commands do without that message, and the rest of the set-up is done here.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_main(count: c_int, arguments: *const *const c_char) -> c_int {
    let is_brief = std::env::args_os().nth(1).is_some_and(|it| it == "solve" || it == "check");
    // SAFETY: this call only asks about a descriptor. The runtime replaces one that is closed.
    let is_open = |descriptor| unsafe { libc::fcntl(descriptor, libc::F_GETFD) } != -1;
    if !is_brief || !(0..=2).all(is_open) {
        // SAFETY: these are the arguments that the C library has given.
        return unsafe { __real_main(count, arguments) };
    }
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let number = |code| (0..=u8::MAX).find(|&number| ExitCode::from(number) == code);
    let code = std::panic::catch_unwind(solverd::run).ok().and_then(number);
    std::process::exit(code.map_or(PANICKED, c_int::from))
}

// These are all that the program uses of libm, so with them the process does not load it.

#[unsafe(no_mangle)]
extern "C" fn exp(x: f64) -> f64 {
    libm::exp(x)
}

#[unsafe(no_mangle)]
extern "C" fn expm1(x: f64) -> f64 {
    libm::expm1(x)
}

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    libm::log(x)
}

#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
