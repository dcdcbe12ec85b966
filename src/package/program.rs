//! The programs that a package brings for its jury.

use crate::protocol::Protocol;
use crate::toolchain::Program;

/// A checker, interactor, validator, grader or generator.
#[derive(Clone, Debug)]
pub(crate) struct JuryProgram {
    /// Its printable path below the package's folder.
    pub(crate) name: String,
    pub(crate) source: Program,
    pub(crate) protocol: Protocol,
}
