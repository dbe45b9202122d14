//! Lays the `inputs` and `repairs` of `suite.yaml` over planned requests.

use serde_json::Value;

use super::compose::Composer;
use crate::plan::Input;
use crate::plan::message::{Message, Place};
use crate::plan::planner::Planner;
use crate::plan::resources::{Entry, OpId, Wanted, expression, keys};
use crate::plan::values::{Draft, Late, Link};
use crate::spec::{Flat, Warning};

/// The key that stands for every operation.
const ALL: &str = "*";

impl<'a> Planner<'a> {
    /// What the settings say of `entry`, weakest first, and whether each is meant for it alone.
    fn inputs(
        &self,
        entry: &Entry,
    ) -> impl DoubleEndedIterator<Item = (&'a str, &'a Input, bool)> + use<'a> {
        let (repairs, inputs) = (&self.settings.repairs, &self.settings.inputs);
        let tables = [
            (repairs.get(&entry.key), true),
            (inputs.get(ALL), false),
            (inputs.get(&entry.key), true),
        ];
        tables.into_iter().flat_map(|(table, is_exact)| {
            table
                .into_iter()
                .flatten()
                .map(move |(place, input)| (place.as_str(), input, is_exact))
        })
    }

    pub fn input(&self, entry: &Entry, place: &Place, pointer: &str) -> Option<&'a Input> {
        let found = self.inputs(entry).rfind(|(text, ..)| {
            Place::parse(text).is_some_and(|(known, at)| known == *place && at == pointer)
        });
        found.map(|(_, input, _)| input)
    }

    /// The value that the settings give for one place.
    pub fn supplied(
        &self,
        entry: &Entry,
        place: &Place,
        pointer: &str,
        trail: &[OpId],
    ) -> Option<Draft> {
        let input = self.input(entry, place, pointer)?;
        let late = |late| Draft::Late(late, Value::Null);
        let label = match place {
            Place::Parameter(_, name) => name,
            Place::Body => pointer
                .rsplit('/')
                .find(|token| token.parse::<usize>().is_err())
                .unwrap_or_default(),
        };
        let value = input.value.as_ref().map(Draft::of);
        let drawn = || {
            input
                .fresh
                .clone()
                .map(Late::Fresh)
                .or(input.env.clone().map(Late::Env))
                .map(late)
        };
        value
            .or_else(drawn)
            .or_else(|| self.supplied_link(input, label, trail).map(Draft::linked))
    }

    fn supplied_link(&self, input: &Input, label: &str, trail: &[OpId]) -> Option<Link> {
        let maker = self
            .catalogue
            .by_key(input.from.as_deref()?)
            .filter(|maker| self.serves(maker.id, trail))?;

        let source = match &input.pointer {
            Some(text) if text.starts_with('$') => expression(text, maker)?,
            Some(pointer) => expression(&format!("$response.body#{pointer}"), maker)?,
            None => {
                keys(maker, &Wanted::new(label, &Flat::default()))
                    .into_iter()
                    .next()?
                    .source
            }
        };
        let reason = input
            .reason
            .clone()
            .unwrap_or_else(|| "suite.yaml says so".to_owned());
        Some(Link {
            setup: maker.id,
            source,
            label: label.to_owned(),
            reason,
            guess: false,
            another: false,
        })
    }

    pub fn apply_inputs(&self, entry: &Entry, message: &mut Message, trail: &[OpId]) {
        for (text, input, is_exact) in self.inputs(entry) {
            let Some((place, pointer)) = Place::parse(text).filter(|(place, _)| !place.is_path())
            else {
                continue;
            };
            let is_declared = entry
                .operation
                .parameters
                .iter()
                .any(|found| Place::Parameter(found.location, found.name.clone()) == place);
            if !is_exact && !is_declared && message.get(&place, pointer).is_none() {
                continue;
            }
            if input.omit {
                message.remove(&place, pointer);
            } else if let Some(draft) = self.supplied(entry, &place, pointer, trail) {
                message.set(&place, pointer, draft);
            }
        }
    }

    /// A warning for each input that has no effect.
    pub fn stray_inputs(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (section, tables) in [
            ("inputs", &self.settings.inputs),
            ("repairs", &self.settings.repairs),
        ] {
            for (operation, place, input) in tables.iter().flat_map(|(key, table)| {
                table.iter().map(move |(place, input)| (key, place, input))
            }) {
                warnings.extend(self.fault_in(operation, place, input).map(|fault| Warning {
                    file: "suite.yaml".to_owned(),
                    pointer: format!("/{section}"),
                    message: format!("`{place}` of `{operation}` has no effect: {fault}"),
                }));
            }
        }
        warnings
    }

    fn fault_in(&self, operation: &str, place: &str, input: &Input) -> Option<&'static str> {
        let entry = self.catalogue.by_key(operation);
        let from = input
            .from
            .as_deref()
            .filter(|from| *from != "none")
            .map(|from| self.catalogue.by_key(from));
        let Some((place, _)) = Place::parse(place) else {
            return Some(
                "a place is a JSON Pointer such as `/name`, or a parameter such as `query limit`",
            );
        };
        let lacks_hole =
            |entry| place.is_path() && Composer::of(self, entry).root(&place, 0).is_none();
        Some(match from {
            _ if entry.is_none() && operation != ALL => "the description has no such operation",
            _ if entry.is_some_and(lacks_hole) => "the path has no such parameter",
            Some(None) => "the description has no operation like its `from`",
            Some(Some(maker)) if !self.serves(maker.id, &[]) => {
                "the operation in its `from` cannot be sent safely"
            }
            _ => return None,
        })
    }
}
