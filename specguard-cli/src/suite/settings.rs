//! `suite.yaml`: what the user decides about a suite.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plan::{Input, Mark};

/// The contents of `suite.yaml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The version of this file's format.
    pub version: u32,
    /// Send nothing but reads, as for production.
    pub read_only: bool,
    /// The most tests that one operation gets; 0 lifts the limit.
    pub budget: Option<usize>,
    /// Values and links that replace the generated ones. The first key is an operation such as
    /// `POST /pets`, or `*` for all. The second is a JSON Pointer into the body, or a parameter
    /// such as `path petId`.
    pub inputs: BTreeMap<String, BTreeMap<String, Input>>,
    /// Like `inputs`, but written by `specguard auto`. An entry of `inputs` wins.
    pub repairs: BTreeMap<String, BTreeMap<String, Input>>,
    /// Checks that are known to fail. Each still runs, and passes while it fails in the same way.
    pub known_failures: Vec<Mark>,
    /// Tests to generate as ignored, with the reason. A key is a test, an operation with all its
    /// tests, or `setup::name` with all the tests that need it.
    pub skip: BTreeMap<String, String>,
    /// Response paths that `guard` does not compare. `*` and `**` are wildcards.
    pub ignore: Vec<String>,
}
