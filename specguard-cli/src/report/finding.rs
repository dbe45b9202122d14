//! One change in an API, whether two runs or two descriptions showed it.

use std::cmp::Reverse;

use serde::ser::{Serialize, SerializeMap, Serializer};
use sha2::{Digest, Sha256};

use super::{Rule, Severity};

/// One change. Its texts may come from an API, so each writer escapes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The rule that it falls under.
    pub rule: Rule,
    /// The key of the operation, such as `GET /pets`.
    pub endpoint: String,
    /// The response that it is in, such as `200` or `4XX`.
    pub status: Option<String>,
    /// A dotted path such as `[].name`, or a name such as `header etag`. Empty for the whole.
    pub field: String,
    /// What was, and what is.
    pub detail: String,
}

impl Finding {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.rule.severity()
    }

    /// A short name that stays the same from run to run.
    pub fn id(&self) -> String {
        let status = self.status.as_deref().unwrap_or_default();
        let parts = [self.rule.kind(), &self.endpoint, status, &self.field];
        let digest = Sha256::digest(parts.join("\0"));
        format!(
            "{:08x}",
            u32::from_be_bytes([0, 1, 2, 3].map(|i| digest[i]))
        )
    }

    /// The operation with the status, such as `GET /pets 200`.
    pub fn place(&self) -> String {
        match &self.status {
            Some(status) => format!("{} {status}", self.endpoint),
            None => self.endpoint.clone(),
        }
    }

    /// The kind with the field, such as `field_removed [].name`.
    pub fn title(&self) -> String {
        format!("{} {}", self.rule.kind(), self.field)
            .trim_end()
            .to_owned()
    }

    /// Sorts the most severe first.
    pub(super) fn order(&self) -> impl Ord + '_ {
        let place = (&self.endpoint, &self.status, &self.field);
        (Reverse(self.severity()), place, self.rule)
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id())?;
        map.serialize_entry("endpoint", &self.endpoint)?;
        map.serialize_entry("status", &self.status)?;
        map.serialize_entry("severity", &self.severity())?;
        map.serialize_entry("kind", self.rule.kind())?;
        map.serialize_entry("direction", &self.rule.direction())?;
        map.serialize_entry("field", &self.field)?;
        map.serialize_entry("detail", &self.detail)?;
        map.end()
    }
}
