//! Solves and compares on a worker, with the engine that would do the same work for a local run.

use log::info;

use super::wire::{Declined, Done, Work};
use crate::engine::{self, Engine};
use crate::fault::MachineError;
use crate::job::Trace;
use crate::report::attempt::brief;
use crate::stop::Stop;
use crate::text::printable;

/// Does `work` for the `problem` on its `parts`, as the worker of this name. The parts of the reply
/// come with it. If a `version` is given, no other may have answered.
pub(super) fn perform(
    (engine, worker): (&Engine, &str),
    (problem, version): (&str, Option<&str>),
    work: &Work,
    parts: &[Vec<u8>],
) -> Result<(Done, Vec<Vec<u8>>), Declined> {
    let solver = engine.solver(problem).map_err(Declined::MissingTool)?;
    let (name, stop) = (printable(solver.name().as_bytes()), Stop::default());
    let require = |own: &str| match version {
        Some(version) if version != own => {
            Err(Declined::MissingTool(format!("its {name} is not the sender's version")))
        }
        _ => Ok(()),
    };
    let unable = |error: MachineError| Declined::Failed(error.to_string());
    let mut trace = Trace { worker: Some(worker.to_owned()), ..Trace::default() };
    if let Err(refusal) = parts.iter().try_for_each(|part| engine.admit(part.len() as u64)) {
        return Ok((Done::Refused(trace, refusal), Vec::new()));
    } else if version.is_some() {
        require(&solver.version())?;
    }
    match (work, parts) {
        (Work::Solve, [input]) => {
            let solved = engine::solve(solver, input, &mut trace, &stop).map_err(unable)?;
            require(trace.version.get_or_insert_with(|| solver.version()))?;
            Ok(match solved {
                Ok(answer) => {
                    info!("{name}: solved {} bytes in {}", input.len(), brief(trace.total_time()));
                    (Done::Solved(trace), vec![answer])
                }
                Err(refusal) => {
                    info!("{name}: no answer: {}", refusal.diagnostic);
                    (Done::Refused(trace, refusal), Vec::new())
                }
            })
        }
        (Work::Compare, [input, ours, expected]) => {
            let comparison =
                engine::compare(solver, input, ours, expected, &stop).map_err(unable)?;
            Ok((Done::Compared(comparison), Vec::new()))
        }
        _ => Err(Declined::Failed("a job has the wrong number of parts".to_owned())),
    }
}
