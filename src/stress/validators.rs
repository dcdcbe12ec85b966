//! What can tell whether an input is legal.

use std::io;

use super::candidate::Candidate;
use super::outcome::Fault;
use crate::config::Config;
use crate::external::{self, JuryCommand};
use crate::judge::{Jury, is_grammar};
use crate::package::JuryProgram;
use crate::problems::Problem;
use crate::protocol::Protocol;
use crate::sandbox::{Ending, Scratch};
use crate::toolchain::Executable;

/// An input is legal if all of these accept it.
pub(super) struct Validators(Vec<Validator>);

enum Validator {
    BuiltIn(&'static dyn Problem),
    Configured(Box<JuryCommand>),
    /// `index` is its place among the package's validators, if it is one of them.
    Program {
        executable: Box<Executable>,
        protocol: Protocol,
        index: Option<usize>,
    },
}

impl Validators {
    /// The `given` one takes the place of the config's, and that of the package's.
    pub(super) fn build(
        config: &Config,
        jury: &Jury,
        built_in: Option<&'static dyn Problem>,
        given: Option<JuryProgram>,
    ) -> Result<Self, Fault> {
        let build = |index, program: &JuryProgram| {
            let executable = Box::new(jury.build(program)?);
            Ok::<_, Fault>(Validator::Program { executable, protocol: program.protocol, index })
        };
        let mut all = Vec::from_iter(built_in.map(Validator::BuiltIn));
        if let Some(given) = given {
            all.push(build(None, &given)?);
        } else if let Some(configured) = external::validator(config, &jury.package.name)? {
            all.push(Validator::Configured(Box::new(configured)));
        } else if !jury.package.validators.iter().any(is_grammar) {
            for (index, program) in jury.package.validators.iter().enumerate() {
                all.push(build(Some(index), program)?);
            }
        }
        Ok(Self(all))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Why `candidate` is not legal. A validator objects by its exit code or by a failed assertion.
    pub(super) fn objection(
        &self,
        jury: &Jury,
        candidate: &Candidate,
    ) -> Result<Option<String>, Fault> {
        self.0.iter().find_map(|it| it.objection(jury, candidate).transpose()).transpose()
    }
}

impl Validator {
    fn objection(&self, jury: &Jury, candidate: &Candidate) -> Result<Option<String>, Fault> {
        let input = &candidate.input;
        let broken = |message| Fault::Jury { message, input: Some(input.clone()) };
        Ok(match self {
            Self::BuiltIn(problem) => problem
                .validate(input)
                .err()
                .map(|why| format!("as {} it fails {}", problem.name(), why.located())),
            Self::Configured(command) => {
                match command.validate(input).map_err(io::Error::other)? {
                    Err(refusal) if !refusal.cause.is_bad_input() => {
                        return Err(broken(refusal.diagnostic.to_string()));
                    }
                    validity => validity.err().map(|refusal| refusal.diagnostic.to_string()),
                }
            }
            Self::Program { executable, protocol, index } => {
                let flags = index.and_then(|index| candidate.like.validator_args.get(index));
                let flags = flags.map_or(&[][..], Vec::as_slice);
                let finished = jury.run_own(executable, flags, input, &Scratch::new()?)?;
                let how = match finished.ending {
                    Ending::Exit(code) if protocol.is_valid(code) => return Ok(None),
                    Ending::Exit(42) => {
                        "exited with code 42, which means legal only with --protocol kattis"
                            .to_owned()
                    }
                    Ending::Exit(code) => format!("exited with code {code}"),
                    ending => {
                        ending.failure(jury.own_limits()).map(|(_, how)| how).unwrap_or_default()
                    }
                };
                let lines = [vec![format!("the validator {how}")], finished.stderr_tail()].concat();
                let message = executable.with_own_names(&lines.join("\n"));
                if !matches!(finished.ending, Ending::Exit(_) | Ending::Signal(libc::SIGABRT)) {
                    return Err(broken(message));
                }
                Some(message)
            }
        })
    }
}
