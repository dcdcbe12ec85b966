//! Judges solutions on packages.
//!
//! The unit of work is one executable on one test, which a [`Jury`] runs and decides.
//! [`board`] shares that unit among this machine's workers, or [`spread`] among a cluster's, and [`conclude`] turns a solution's runs into
//! its record.
//! [`Class`] does all of this for the files that a teacher was handed.

mod assign;
mod author;
mod board;
mod check;
mod class;
mod code_page;
mod conclude;
mod desk;
mod fingerprint;
mod hand_ins;
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
mod host;
mod interact;
mod junk;
mod jury;
mod load;
mod made;
mod opened;
mod packages;
mod parallel;
mod prepare;
mod protocol_trial;
mod quota;
pub(crate) mod record;
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub(crate) mod remote;
mod remote_results;
mod results;
mod run;
mod schedule;
mod send;
mod sheet;
mod speed;
mod spread;
mod stamp;
mod test_run;
mod time_limit;
mod unpack;
mod verify;

use std::io;

pub(crate) use class::{Class, Request};
pub(crate) use conclude::Extent;
pub(crate) use desk::{Desk, Judged};
#[cfg(feature = "cluster")]
pub(crate) use host::Host;
pub(crate) use jury::{Jury, Loaded, Unready};
pub(crate) use load::{Overrides, answer_to, given_program, load};
pub(crate) use prepare::complete_questions;
pub(crate) use protocol_trial::TESTS_TRIED;
pub(crate) use schedule::{Progress, Schedule};
pub(crate) use verify::Contest;

use crate::config::ConfigError;
use crate::testset;

/// Why there is no judgement. A solution's fault and the jury's are verdicts, never one of these.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Machine(#[from] io::Error),
}

impl From<testset::Error> for Error {
    fn from(error: testset::Error) -> Self {
        match error {
            testset::Error::Machine(error) => Self::Machine(io::Error::other(error)),
            usage => Self::Usage(usage.to_string()),
        }
    }
}
