//! What a worker says of itself.

use serde::{Deserialize, Serialize};

use crate::text::printable;
use crate::toolchain::Installed;

/// The version of orders and of their replies. Within it, only optional fields may be added.
pub(crate) const VERSION: u32 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorkerInfo {
    /// It is new at each start.
    pub(crate) id: u64,
    pub(crate) name: String,
    /// The versions of orders that it takes. There are none if it runs no solutions.
    pub(crate) versions: Vec<u32>,
    pub(crate) release: String,
    /// How many orders it does at once.
    pub(crate) slots: usize,
    pub(crate) languages: Vec<Installed>,
    /// The layers of its sandbox.
    pub(crate) sandbox: Vec<String>,
    /// A worker with twice the speed takes half the CPU time.
    pub(crate) speed: f64,
}

impl WorkerInfo {
    /// Its languages and its kind of processor, in printable words.
    pub(crate) fn shown_languages(&self) -> String {
        let names: Vec<_> = self.languages.iter().map(|language| &*language.name).collect();
        printable(names.join(", ").as_bytes())
    }

    pub(crate) fn shown_name(&self) -> String {
        printable(self.name.as_bytes())
    }

    pub(super) fn takes_orders(&self) -> bool {
        self.versions.contains(&VERSION)
    }
}
