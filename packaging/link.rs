//! The build script. It links the `solverd` command so that it starts fast, since a judging system
//! starts a checker once for each test. Programs that use the library are linked as ever.
//!
//! Each measure is first tried on an empty program, and is left out where the tools refuse it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Set this to link as Rust does by default, which keeps the program's address random.
const OPT_OUT: &str = "SOLVERD_PLAIN_LINK";

const EMPTY: &str = "fn main() {}";

/// What `src/sys/start.rs` needs of the linker.
const OWN_START: &str = r#"
    #[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
    unsafe extern "C" {}
    #[unsafe(no_mangle)]
    extern "C" fn __wrap_main() -> i32 {
        std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).map_or(0, |()| 1)
    }
    fn main() { std::process::exit(1) }
"#;

fn main() {
    println!("cargo::rerun-if-changed=packaging/start.ld");
    println!("cargo::rerun-if-env-changed={OPT_OUT}");
    println!("cargo::rustc-check-cfg=cfg(own_start)");
    let is_dynamic_glibc = variable("CARGO_CFG_TARGET_ENV") == "gnu"
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !is_dynamic_glibc || env::var_os(OPT_OUT).is_some() {
        return;
    }

    let mut flags = Vec::new();
    let mut try_flag = |flag: &str, program| {
        flags.push(flag.to_owned());
        let is_taken = works(program, &flags);
        if !is_taken {
            flags.pop();
        }
        is_taken
    };
    // At a fixed address, the loader has no pointers to adjust, of which there are tens of thousands.
    try_flag("-no-pie", EMPTY);
    try_flag(&format!("-T{}/packaging/start.ld", variable("CARGO_MANIFEST_DIR")), EMPTY);
    if try_flag("-Wl,--wrap=main", OWN_START) {
        println!("cargo::rustc-cfg=own_start");
    }
    flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
}

/// Whether `program` links with `flags`, and succeeds if this machine can run it.
fn works(program: &str, flags: &[String]) -> bool {
    let binary = PathBuf::from(variable("OUT_DIR")).join("probe");
    let source = binary.with_extension("rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .args(["--edition", "2024", "--target", &variable("TARGET"), "-o"])
        .args([&binary, &source]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(flags.iter().map(|flag| format!("-Clink-arg={flag}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    fs::write(&source, program).is_ok()
        && succeeds(&mut rustc)
        && (variable("HOST") != variable("TARGET") || succeeds(&mut Command::new(&binary)))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
