//! Puts the base of the sandbox in force: Landlock for files, seccomp for system calls, and hard
//! rlimits. A confined program has no capabilities, even if solverd runs as root.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::BpfProgram;

use super::access::Access;
use super::calls;
use super::cgroup::Cgroup;
use super::command::Limits;
use super::layers::Layers;
use crate::sys::trace;

/// The newest version of Landlock whose rights are handled here.
const NEWEST_LANDLOCK: i32 = 6;
const OPEN_FILES: u64 = 1024;

/// Each run adds a rule for its own folder in `/proc`, which is dead weight once it has ended.
const RUNS_PER_RULESET: u32 = 32;
/// A rule holds for a file and not for its name, and an upgrade may replace the file.
const OLDEST_RULESET: Duration = Duration::from_secs(1);

/// What a supervisor prepares once, for all the programs that it confines.
pub(super) struct Confinement {
    pub(super) layers: Layers,
    pub(super) cgroup: Option<Cgroup>,
    filter: BpfProgram,
}

/// Landlock's rules for one command in one scratch folder.
pub(super) struct FileRules {
    ruleset: RulesetCreated,
    made_at: Instant,
    runs: u32,
}

impl Confinement {
    /// Confines the calling process as far as it can share that with its programs.
    pub(super) fn new(layers: Layers, cgroup: Option<Cgroup>) -> io::Result<Self> {
        let none = CapabilitySet::empty();
        // A service may forbid the call, and then it has taken the capabilities away itself.
        let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
        if let Err(error) = set_capabilities(None, sets)
            && rustix::process::geteuid().is_root()
        {
            return Err(error.into());
        }
        seccompiler::apply_filter(&calls::existing()?)
            .map_err(|error| io::Error::other(format!("seccomp is missing: {error}")))?;
        let layers = Layers { tracer: layers.tracer && trace::works(), ..layers };
        Ok(Self { layers, cgroup, filter: calls::guarded(layers)? })
    }

    /// The rules for one run. Those of the `last` run with the same `access` and `scratch` may do.
    pub(super) fn rules(
        &self,
        last: Option<FileRules>,
        access: &Access,
        scratch: &Path,
    ) -> io::Result<FileRules> {
        match last.filter(|it| it.runs < RUNS_PER_RULESET && it.made_at.elapsed() < OLDEST_RULESET)
        {
            Some(last) => Ok(FileRules { runs: last.runs + 1, ..last }),
            None => {
                let ruleset = file_rules(self.abi(), access, scratch).map_err(io::Error::other)?;
                Ok(FileRules { ruleset, made_at: Instant::now(), runs: 1 })
            }
        }
    }

    /// Confines the calling child, which is about to call `exec`. It allocates nothing.
    pub(super) fn enter(&self, rules: &FileRules, limits: Limits) -> io::Result<()> {
        // Only the child can name its own folder in `/proc`.
        let own = path_beneath_rules(["/proc/self"], AccessFs::from_read(self.abi()));
        let status = rules.ruleset.try_clone()?.add_rules(own).and_then(|it| it.restrict_self());
        if !matches!(status, Ok(it) if it.ruleset != RulesetStatus::NotEnforced) {
            return Err(rustix::io::Errno::NOSYS.into());
        }
        set_hard_limits(limits)?;
        if self.layers.tracer {
            trace::be_traced_by_parent()?;
        }
        seccompiler::apply_filter(&self.filter).map_err(|_| io::Error::last_os_error())
    }

    fn abi(&self) -> ABI {
        ABI::from(self.layers.landlock.min(NEWEST_LANDLOCK))
    }
}

fn file_rules(abi: ABI, access: &Access, scratch: &Path) -> Result<RulesetCreated, RulesetError> {
    let all = AccessFs::from_all(abi);
    let mut ruleset = Ruleset::default().handle_access(all)?;
    if abi >= ABI::V6 {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let devices: BitFlags<AccessFs> = AccessFs::MakeChar | AccessFs::MakeBlock;
    ruleset
        .create()?
        .add_rules(path_beneath_rules(access.paths(), AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(["/dev/null"], all))?
        .add_rules(path_beneath_rules([scratch], all & !devices))
}

/// These back up the meter, and hold even if the supervisor is stopped.
fn set_hard_limits(limits: Limits) -> io::Result<()> {
    let cpu_seconds = limits.cpu_time.map_or(u64::MAX, |time| time.as_secs().saturating_add(2));
    for (resource, limit) in [
        (Resource::Cpu, cpu_seconds),
        (Resource::Fsize, limits.file_size()),
        (Resource::Nofile, OPEN_FILES),
        (Resource::Core, 0),
    ] {
        let limit = Some(limit.min(getrlimit(resource).maximum.unwrap_or(u64::MAX)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}
