//! What can tell whether an input is legal.

use super::candidate::Candidate;
use super::outcome::Fault;
use crate::checking::{JuryExecutable, Sample, Validator, Validity, is_grammar};
use crate::config::Config;
use crate::judge::Jury;
use crate::package::JuryProgram;
use crate::problems::Problem;

/// An input is legal if all of these accept it. Each of the package's own has its index there.
pub(super) struct Validators(Vec<(Validator, Option<usize>)>);

impl Validators {
    /// The `given` one takes the place of the config's, and that of the package's.
    pub(super) fn build(
        config: &Config,
        jury: &Jury,
        built_in: Option<&'static dyn Problem>,
        given: Option<JuryProgram>,
    ) -> Result<Self, Fault> {
        let build = |program: &JuryProgram| {
            let executable = jury.build(program)?;
            let built =
                JuryExecutable::new(program, executable, &jury.toolchain, jury.own_limits());
            Ok::<_, Fault>(Validator::Program(built.into()))
        };
        let mut all = Vec::from_iter(built_in.map(|problem| (Validator::BuiltIn(problem), None)));
        if let Some(given) = given {
            all.push((build(&given)?, None));
        } else if let Some(configured) =
            JuryProgram::configured_validator(config, &jury.package.name)?
        {
            all.push((build(&configured)?, None));
        } else if !jury.package.validators.iter().any(is_grammar) {
            for (index, program) in jury.package.validators.iter().enumerate() {
                all.push((build(program)?, Some(index)));
            }
        }
        Ok(Self(all))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Why `candidate` is not legal.
    pub(super) fn objection(
        &self,
        jury: &Jury,
        candidate: &Candidate,
    ) -> Result<Option<String>, Fault> {
        let text = candidate.input.as_slice().into();
        for (validator, index) in &self.0 {
            let args = index.and_then(|index| candidate.like.validator_args.get(index));
            let sample = Sample { args: args.map_or(&[], Vec::as_slice), ..Sample::new(&text) };
            let programs = validator.executable();
            match jury.toolchain.with_intact(programs.as_slice(), || validator.validate(sample))? {
                Validity::Valid => {}
                Validity::Refused(objection) => return Ok(Some(objection.to_string())),
                Validity::Failed(objection) => {
                    let input = Some(candidate.input.clone());
                    return Err(Fault::Jury { message: objection.to_string(), input });
                }
            }
        }
        Ok(None)
    }
}
