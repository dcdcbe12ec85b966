//! The Linux system calls that the standard library lacks, behind safe functions.

#![allow(unsafe_code)]

pub(crate) mod confine;
pub(crate) mod durable;
pub(crate) mod exec;
pub(crate) mod files;
pub(crate) mod memory;
pub(crate) mod signals;
pub(crate) mod spawn;
pub(crate) mod terminal;
pub(crate) mod trace;
