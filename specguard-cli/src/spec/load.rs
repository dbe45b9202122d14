//! From the descriptions that a user names to one [`Api`].

use std::collections::BTreeMap;
use std::path::Path;

use heck::ToSnakeCase;

use super::api::{Api, REF_PREFIX, Warning};
use super::error::SpecError;
use super::read::{self, Description};
use super::{settle, walk};

/// File names that say nothing of the service.
const GENERIC_STEMS: [&str; 8] = [
    "", "api", "api_docs", "docs", "index", "openapi", "spec", "swagger",
];

/// How descriptions are fetched.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Descriptions behind a URL")]
pub struct LoadOptions {
    /// Send this header to the description's own origin, and nowhere else (repeatable)
    #[arg(id = "spec_header", long = "spec-header", value_name = "NAME: VALUE")]
    #[arg(env = "SPECGUARD_SPEC_HEADER", hide_env_values = true)]
    pub headers: Vec<String>,
    /// Let a `$ref` point to this origin too (repeatable)
    #[arg(long = "allow-ref", value_name = "ORIGIN")]
    pub allowed_origins: Vec<url::Url>,
}

/// Leaves out the headers, which hold secrets.
impl std::fmt::Debug for LoadOptions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("LoadOptions");
        fields
            .field("allowed_origins", &self.allowed_origins)
            .finish_non_exhaustive()
    }
}

/// One description as a user names it: `PLACE` or `SERVICE=PLACE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// The name given to its service.
    pub service: Option<&'a str>,
    /// A file, a folder of ICD files, or a URL.
    pub place: &'a str,
}

impl<'a> Source<'a> {
    /// Splits `text`. An `=` inside a URL or the name of an existing file is not a separator.
    pub fn parse(text: &'a str) -> Self {
        let is_name = |name: &str| {
            let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
            name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_part)
        };
        let named = text
            .split_once('=')
            .filter(|(name, _)| is_name(name) && !Path::new(text).exists());
        Self {
            service: named.map(|(name, _)| name),
            place: named.map_or(text, |(_, place)| place),
        }
    }

    /// Its place, without the parts of a URL that can hold a secret.
    pub fn shown(&self) -> String {
        let url = url::Url::parse(self.place).ok().filter(|_| self.is_url());
        url.map_or_else(|| self.place.to_owned(), |url| read::shown(&url))
    }

    /// Whether the description is fetched.
    pub fn is_url(&self) -> bool {
        self.place.split_once("://").is_some_and(|(scheme, _)| {
            scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
        })
    }
}

/// Reads each of `sources` (see [`Source`]) as one service. ICD files without a name form one
/// service together.
pub fn load(sources: &[String], options: &LoadOptions) -> Result<Api, SpecError> {
    let mut services: BTreeMap<String, (Vec<Source>, Description)> = BTreeMap::new();
    let mut icd_name = None;
    for source in sources.iter().map(|text| Source::parse(text)) {
        let description = read::read(&[source], options)?;
        let name = match source.service {
            Some(name) => name.to_snake_case(),
            None if description.is_icd => icd_name
                .get_or_insert_with(|| service_name(&description))
                .clone(),
            None => service_name(&description),
        };
        match services.get_mut(&name) {
            Some((files, first)) if first.is_icd && description.is_icd => files.push(source),
            Some(_) => return Err(SpecError::SameName(name)),
            None => _ = services.insert(name, (vec![source], description)),
        }
    }
    if services.is_empty() {
        return Err(SpecError::NoSource);
    }
    let several = services.len() > 1;
    let mut api = Api::default();
    for (name, (files, mut description)) in services {
        if files.len() > 1 {
            description = read::read(&files, options)?;
        }
        let mut part = finish(description.api);
        if several {
            qualify(&mut part, &name);
        }
        api.services.append(&mut part.services);
        api.operations.append(&mut part.operations);
        api.schemas.append(&mut part.schemas);
        api.warnings.append(&mut part.warnings);
    }
    Ok(api)
}

/// Reads a description that is held in memory, as if it were the file `name`.
pub fn from_text(name: &str, text: &str) -> Result<Api, SpecError> {
    Ok(finish(read::read_text(name, text)?.api))
}

fn finish(mut api: Api) -> Api {
    settle::settle(&mut api);
    api.operations
        .sort_by(|a, b| (&a.path, &a.method).cmp(&(&b.path, &b.method)));
    api.warnings = grouped(api.warnings);
    api
}

/// One warning for each message, at its first place.
fn grouped(mut warnings: Vec<Warning>) -> Vec<Warning> {
    warnings.sort();
    warnings.dedup();
    warnings.sort_by(|a, b| a.message.cmp(&b.message));
    let groups = warnings.chunk_by(|a, b| a.message == b.message);
    let mut firsts: Vec<_> = groups
        .map(|group| {
            let mut first = group[0].clone();
            if group.len() > 1 {
                first.message += &format!(" (and in {} more places)", group.len() - 1);
            }
            first
        })
        .collect();
    firsts.sort();
    firsts
}

fn service_name(description: &Description) -> String {
    let snake = |text: &str| deunicode::deunicode(text).to_snake_case();
    let mut name = snake(&description.stem);
    if GENERIC_STEMS.contains(&name.as_str()) {
        name = snake(&description.api.services[0].title);
    }
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("api{name}")
    }
}

/// Puts the only service of `api`, and its schemas, under `name`.
fn qualify(api: &mut Api, name: &str) {
    api.services[0].name = name.to_owned();
    api.schemas = std::mem::take(&mut api.schemas)
        .into_iter()
        .map(|(schema_name, schema)| (format!("{name}.{schema_name}"), schema))
        .collect();
    walk::each_schema(api, &mut |schema| {
        if let Some(shared) = walk::target(schema) {
            let renamed = format!("{REF_PREFIX}{name}.{shared}");
            schema.insert("$ref".into(), renamed.into());
        }
    });
    for operation in &mut api.operations {
        operation.service = name.to_owned();
        for link in operation.responses.values_mut().flat_map(|r| &mut r.links) {
            link.target = link.target.replacen(' ', &format!(" {{{name}}}"), 1);
        }
    }
}
