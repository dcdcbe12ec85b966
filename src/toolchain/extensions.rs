//! Tells source files by their names, without looking for any tool.

use super::{Language, Toolchain};
use crate::config::{Config, ConfigError};

impl Toolchain {
    /// The extensions of all the languages that `config` has, in lower case.
    pub(crate) fn source_extensions(config: &Config) -> Result<Vec<String>, ConfigError> {
        let all = Language::all(config)?.into_iter().flat_map(|language| language.extensions);
        Ok(all.map(|extension| extension.to_lowercase()).collect())
    }
}
