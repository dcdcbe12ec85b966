//! The `[problems.NAME]` tables: users' own programs.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

pub(crate) type Programs = BTreeMap<Spanned<String>, Program>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Program {}
