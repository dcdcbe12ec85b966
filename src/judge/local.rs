//! The executor that builds and runs programs on this machine.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;

use super::executor::{Executor, Performed, Session, Slice};
use super::open_test::{OpenTest, files_below};
use super::referee::{Referee, Solution};
use super::task::{Failure, Outcome, Rules, Setup, Task};
use super::tool::Tool;
use crate::checking::{Validator, ValidatorInput, Validity};
use crate::parallel;
use crate::sandbox::{Blob, Cancellation, Limits};
use crate::stop::Stop;
use crate::toolchain::{Program, Toolchain};

const VALIDATOR_LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    cpu_time: Some(Duration::from_secs(60)),
    memory: 2 << 30,
    output: 64 << 20,
};

pub(crate) struct Local {
    toolchain: Arc<Toolchain>,
    /// The referee for each set of rules that some session uses, so that its programs are built
    /// once. Rules are told apart by their address.
    referees: Mutex<Vec<(Weak<Rules>, Weak<Referee>)>>,
}

struct LocalSession {
    toolchain: Arc<Toolchain>,
    programs: Programs,
}

/// A [`Setup`], built.
enum Programs {
    Solution(Arc<Referee>, Solution),
    Checker(Arc<Referee>),
    Tool(Box<Tool>),
    Validator(Validator),
}

impl Programs {
    fn solution(&self) -> Option<&Solution> {
        if let Self::Solution(_, solution) = self { Some(solution) } else { None }
    }

    fn referee(&self) -> Option<&Referee> {
        match self {
            Self::Solution(referee, _) | Self::Checker(referee) => Some(referee),
            Self::Tool(..) | Self::Validator(_) => None,
        }
    }
}

impl Local {
    pub(crate) fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { toolchain, referees: Mutex::default() }
    }

    fn referee(&self, rules: &Arc<Rules>) -> Result<Arc<Referee>, Failure> {
        let rules_key = Arc::downgrade(rules);
        let mut referees = self.referees.lock();
        referees.retain(|(_, referee)| referee.strong_count() > 0);
        let known = referees.iter().find(|(known, _)| known.ptr_eq(&rules_key));
        if let Some(referee) = known.and_then(|(_, referee)| referee.upgrade()) {
            return Ok(referee);
        }
        drop(referees);
        let referee = Arc::new(Referee::build(rules, &self.toolchain)?);
        self.referees.lock().push((rules_key, Arc::downgrade(&referee)));
        Ok(referee)
    }
}

impl Executor for Local {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Session>, Failure> {
        let toolchain = Arc::clone(&self.toolchain);
        let programs = match setup {
            Setup::Solution { program, rules } => {
                let (referee, executable) =
                    (self.referee(rules)?, toolchain.build(&program.source)?);
                Programs::Solution(
                    referee,
                    Solution {
                        executable,
                        has_legacy_tests: program.source.options.keeps_code_page,
                        cancellation: Cancellation::new()?,
                    },
                )
            }
            Setup::Checker(rules) => Programs::Checker(self.referee(rules)?),
            &Setup::Tool { ref program, limits } => {
                Programs::Tool(Tool::build(program, &toolchain, limits)?.into())
            }
            Setup::Validator(program) => {
                Programs::Validator(Validator::build(program, &toolchain, VALIDATOR_LIMITS)?)
            }
        };
        Ok(Box::new(LocalSession { toolchain, programs }))
    }

    fn expect(&self, programs: &[Program], first: usize, workers: usize, stop: &Stop) {
        let toolchain = &self.toolchain;
        toolchain.expect(programs.iter(), workers);
        // Without a cache, what is built now would be built again.
        let mut first: Vec<_> =
            programs.iter().take(first).filter(|_| toolchain.cache.folder().is_ok()).collect();
        // The first build that can use a precompiled header makes it. So that one leads, and is
        // followed by those which would gain nothing by waiting for it.
        first.sort_by_cached_key(|program| toolchain.can_use_header(program));
        if let Some(leader) = first.pop_if(|program| toolchain.can_use_header(program)) {
            first.insert(0, leader);
        }
        let _ = parallel::map(workers, stop, &first, |program| {
            io::Result::Ok(toolchain.build(program).is_ok())
        });
    }

    fn lacks(&self, tool: &str) -> bool {
        !self.toolchain.has_tool(tool)
    }

    fn toolchain(&self) -> &Arc<Toolchain> {
        &self.toolchain
    }

    fn sandbox(&self) -> io::Result<Vec<String>> {
        self.toolchain.sandbox_layers()
    }
}

impl Session for LocalSession {
    /// Nothing is gained here by doing more than one task at a time.
    fn perform_some(&self, slice: &Slice) -> Result<Vec<Option<Performed>>, Failure> {
        let task = slice.tasks[0].map(|test| test.open(), |file| Ok(*file))?;
        let stamps = || task.files().0.map(|test| test.stamps());
        let before = stamps();
        let outcome = self.outcome(&task);
        if self.programs.solution().is_some_and(|solution| solution.cancellation.is_raised()) {
            return Err(Failure::Stopped);
        }
        let have_files_changed = slice.tasks[0].files().0.map(|test| test.have_files_changed());
        if stamps() != before || have_files_changed.transpose()? == Some(true) {
            return Err(Failure::BadTest("the test changed while it was in use".to_owned()));
        } else if self.programs.referee().is_some_and(Referee::has_changed) {
            return Err(Failure::BadTest("the checker changed while it was in use".to_owned()));
        }
        Ok(vec![Some(outcome?.into())])
    }

    fn identity(&self) -> serde_json::Value {
        let programs = match &self.programs {
            Programs::Solution(referee, Solution { executable, has_legacy_tests, .. }) => {
                json!([referee.identity(), executable.id().to_string(), has_legacy_tests])
            }
            Programs::Checker(referee) => referee.identity(),
            Programs::Tool(tool) => json!({"tool": tool.id().to_string()}),
            Programs::Validator(validator) => json!({"validator": validator.id().to_string()}),
        };
        json!([programs, self.toolchain.is_confining()])
    }

    fn with_own_names(&self, text: String) -> String {
        self.programs
            .solution()
            .map(|solution| solution.executable.with_own_names(&text))
            .unwrap_or(text)
    }

    fn language(&self) -> Option<&str> {
        self.programs.solution().map(|solution| solution.executable.language())
    }

    fn cancel(&self) {
        self.programs.solution().iter().for_each(|solution| solution.cancellation.raise());
    }
}

impl LocalSession {
    fn outcome(&self, task: &Task<&OpenTest, &Blob>) -> Result<Outcome, Failure> {
        Ok(match (&self.programs, task) {
            (_, Task::Build) => Outcome::DONE,
            (Programs::Solution(referee, solution), &Task::Run { test, limits }) => {
                referee.run(solution, test, limits)?
            }
            (Programs::Solution(referee, solution), &Task::Answer { test, limits }) => {
                referee.answer(solution, test, limits)?
            }
            (Programs::Checker(referee), &Task::Check { test, output }) => {
                referee.check(test, output)?
            }
            (Programs::Tool(tool), Task::Call { args, stdin }) => tool.call(args, stdin)?,
            (Programs::Tool(tool), Task::Generate { args, stdin, manner }) => {
                tool.generate(args, stdin, *manner)?
            }
            (Programs::Validator(validator), Task::Validate { test, args, env }) => {
                self.validate(validator, test, args, env)?
            }
            _ => return Err(Failure::mismatch()),
        })
    }

    fn validate(
        &self,
        validator: &Validator,
        test: &OpenTest,
        args: &[String],
        env: &[(String, String)],
    ) -> io::Result<Outcome> {
        let files = test.test.files.iter().flat_map(|folder| files_below(folder));
        let files = &files.collect::<io::Result<Vec<_>>>()?;
        let (text, input) =
            test.answer.as_ref().map_or((&test.input, None), |answer| (answer, Some(&test.input)));
        let validate = || validator.validate(ValidatorInput { text, input, args, env, files });
        Ok(match self.toolchain.with_intact(validator.executable().as_slice(), validate)? {
            Validity::Valid => Outcome::DONE,
            Validity::Refused(objection) => {
                Outcome::Refused { why: objection.to_string(), is_flaky: false }
            }
            Validity::Failed(objection) => {
                Outcome::Refused { why: objection.to_string(), is_flaky: true }
            }
        })
    }
}
