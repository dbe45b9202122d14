//! The one table of what can change in an API, and how much each change matters.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much a change matters to the API's clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Clients go on working.
    Info,
    /// Some clients may fail.
    Warning,
    /// Clients that rely on the old behaviour fail.
    Breaking,
}

impl Severity {
    /// Every severity, the highest first.
    pub const ALL: [Self; 3] = [Self::Breaking, Self::Warning, Self::Info];
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Breaking => "breaking",
        })
    }
}

/// The lowest severity that fails a build.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Fail on breaking findings.
    #[default]
    Breaking,
    /// Fail on warnings too.
    Warning,
    /// Fail on any finding.
    Info,
    /// Report, and never fail.
    Never,
}

impl Gate {
    /// Whether a finding of this severity fails the build.
    pub fn stops(self, severity: Severity) -> bool {
        match self {
            Self::Breaking => severity >= Severity::Breaking,
            Self::Warning => severity >= Severity::Warning,
            Self::Info => true,
            Self::Never => false,
        }
    }
}

/// The part of an operation that a rule looks at. The same edit to a schema breaks a request and
/// is harmless in a response, or the other way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// The operation as a whole.
    Operation,
    /// What clients send.
    Request,
    /// What clients receive.
    Response,
}

macro_rules! rules {
    ($($rule:ident $kind:literal $direction:ident $severity:ident $meaning:literal)*) => {
        /// One row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $(#[doc = $meaning] $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            /// The name that reports give it. Rules that differ only in severity share one.
            pub fn kind(self) -> &'static str {
                match self { $(Self::$rule => $kind,)* }
            }

            /// What it looks at.
            pub fn direction(self) -> Direction {
                match self { $(Self::$rule => Direction::$direction,)* }
            }

            /// How much it matters.
            pub fn severity(self) -> Severity {
                match self { $(Self::$rule => Severity::$severity,)* }
            }

            /// What it means, in a sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$rule => $meaning,)* }
            }
        }
    };
}

rules! {
    OperationRemoved      "operation_removed"        Operation Breaking "An operation is gone."
    OperationUnanswered   "operation_unanswered"     Operation Breaking "A guarded operation no longer answers with success."
    OperationAdded        "operation_added"          Operation Info     "There is a new operation."
    StatusChanged         "status_changed"           Response  Breaking "An operation answers with another status."
    StatusAdded           "status_added"             Response  Info     "An operation has a new status beside the old ones."
    MediaTypeChanged      "media_type_changed"       Response  Breaking "A response has another media type, or lost its body."
    HeaderRemoved         "header_removed"           Response  Breaking "A header that was always there is gone."
    RequiredFieldRemoved  "field_removed"            Response  Breaking "A field that was always there is gone."
    SteadyFieldRemoved    "field_removed"            Response  Warning  "A field that was always there, in few records, is gone."
    OptionalFieldRemoved  "field_removed"            Response  Info     "An optional field is gone."
    FieldNoLongerRequired "field_no_longer_required" Response  Breaking "A field that was always there is sometimes missing."
    FieldTurnedNull       "field_turned_null"        Response  Breaking "A field that was never null is always null."
    FieldBecameNullable   "field_became_nullable"    Response  Warning  "A field that was never null is sometimes null."
    FieldAdded            "field_added"              Response  Info     "There is a new field."
    TypeChanged           "type_changed"             Response  Breaking "A value has another type."
    TypeWidened           "type_widened"             Response  Warning  "A value has a new type beside the old ones."
    FormatChanged         "format_changed"           Response  Breaking "A string has another format."
    EnumRemoved           "enum_removed"             Response  Breaking "A value of an enum is gone."
    EnumAdded             "enum_added"               Response  Warning  "An enum has a new value."
    ValueOutOfRange       "value_out_of_range"       Response  Warning  "Numbers are far outside their recorded range."
    StatusRemoved         "status_removed"           Response  Info     "An error status is no longer described."
    ResponseLoosened      "response_loosened"        Response  Warning  "A limit on a value is wider, different or gone."
    ResponseNarrowed      "response_narrowed"        Response  Info     "A response promises more than it did."
    ParameterRenamed      "path_parameter_renamed"   Operation Info     "A path has the same URLs under other names."
    CredentialsRefused    "credentials_refused"      Request   Breaking "A way to sign in, or going without, is no longer accepted."
    CredentialsAccepted   "credentials_accepted"     Request   Info     "There is a new way to sign in, or none is needed."
    InputRequired         "request_field_required"   Request   Breaking "A new or once optional field, parameter or body is required."
    InputOptional         "request_field_optional"   Request   Info     "A field, parameter or body is no longer required."
    InputAdded            "request_field_added"      Request   Info     "There is a new optional field, parameter or body."
    InputForbidden        "request_field_removed"    Request   Breaking "A field is gone from an object that allows no others."
    InputRemoved          "request_field_removed"    Request   Warning  "A field, parameter or body is gone."
    InputTypeChanged      "request_type_changed"     Request   Breaking "A type, or null, is no longer accepted."
    InputEnumRemoved      "request_enum_removed"     Request   Breaking "A value of an enum is no longer accepted."
    InputEnumAdded        "request_enum_added"       Request   Info     "An enum accepts a new value."
    InputNarrowed         "request_narrowed"         Request   Breaking "A limit on a value is new or tighter."
    InputLoosened         "request_loosened"         Request   Info     "More values, types or media types are accepted."
    InputRuleChanged      "request_rule_changed"     Request   Warning  "A pattern, default or other rule is different."
    InputEncodingChanged  "request_encoding_changed" Request   Breaking "A media type, format or parameter style is no longer accepted."
}
