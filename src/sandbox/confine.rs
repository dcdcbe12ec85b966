//! Puts the base of the sandbox in force: Landlock for files, seccomp for system calls, and hard
//! rlimits. A confined program has no capabilities, even if solverd runs as root.

use std::io;
use std::path::Path;
use std::sync::Arc;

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

/// What a supervisor prepares once, for all the programs that it confines.
pub(super) struct Confinement {
    pub(super) layers: Layers,
    pub(super) cgroup: Option<Cgroup>,
    filter: Arc<BpfProgram>,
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
        Ok(Self { layers, cgroup, filter: Arc::new(calls::guarded(layers)?) })
    }

    /// What the child must do between `fork` and `exec` in order to be confined.
    pub(super) fn steps(
        &self,
        access: &Access,
        scratch: &Path,
        limits: Limits,
    ) -> io::Result<impl FnMut() -> io::Result<()> + Send + Sync + use<>> {
        let abi = ABI::from(self.layers.landlock.min(NEWEST_LANDLOCK));
        let mut rules = Some(file_rules(abi, access, scratch).map_err(io::Error::other)?);
        let (filter, is_traced) = (Arc::clone(&self.filter), self.layers.tracer);
        Ok(move || {
            set_hard_limits(limits)?;
            if is_traced {
                trace::be_traced_by_parent()?;
            }
            // Only the child can name its own folder in `/proc`.
            let own = path_beneath_rules(["/proc/self"], AccessFs::from_read(abi));
            let status = rules.take().map(|rules| rules.add_rules(own)?.restrict_self());
            if !matches!(status, Some(Ok(it)) if it.ruleset != RulesetStatus::NotEnforced) {
                return Err(rustix::io::Errno::NOSYS.into());
            }
            seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
        })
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
