//! Turns messages into calls, and works out which resources those need and whose they are.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::Value;
use specguard_runtime::contract::Source;

use super::message::{Message, Place};
use super::outline::Setup;
use super::planner::Planner;
use super::recipes::Recipe;
use super::resources::OpId;
use super::script::{Action, Argument, Need, Note, Script, Start, Step, Tenure};
use super::values::{Draft, Late, Link, child_pointer};

/// What a script needs beside its own operation.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The setups, through any chain.
    pub setups: BTreeSet<OpId>,
    /// The operations that it calls itself.
    pub calls: BTreeSet<OpId>,
}

impl Usage {
    pub fn add(&mut self, other: &Self) {
        self.setups.extend(&other.setups);
        self.calls.extend(&other.calls);
    }
}

/// Writes one script for one operation.
pub struct Scripter<'p, 'a> {
    planner: &'p Planner<'a>,
    recipe: &'p Recipe,
    links: Vec<Link>,
    /// Setups that only have to have run, each with whether it is a second one.
    present: BTreeSet<(OpId, bool)>,
    own: BTreeSet<OpId>,
    calls: BTreeSet<OpId>,
    /// Whether the script builds the operation's request from nothing.
    is_base: bool,
    is_read: bool,
}

impl<'p, 'a> Scripter<'p, 'a> {
    pub fn new(planner: &'p Planner<'a>, id: OpId) -> Self {
        let (present, own, calls) = Default::default();
        Self {
            planner,
            recipe: planner.recipe(id),
            links: Vec::new(),
            present,
            own,
            calls,
            is_base: false,
            is_read: planner.catalogue[id].is_read(),
        }
    }

    /// The calls that build the operation's valid request.
    pub fn base(&mut self) -> Vec<Action> {
        self.is_base = true;
        self.present
            .extend(self.recipe.before.map(|id| (id, false)));
        self.changes(&Message::default(), &self.recipe.valid)
    }

    /// A step that sends `message` to another operation.
    pub fn call(&mut self, id: OpId, message: &Message, then: Vec<Action>) -> Step {
        self.calls.insert(id);
        self.own.extend(&self.planner.recipe(id).own);
        let actions = self
            .changes(&Message::default(), message)
            .into_iter()
            .chain(then)
            .collect();
        Step::new(Start::Call(self.planner.catalogue[id].key.clone()), actions)
    }

    /// Makes sure that a record of this setup exists, or a second one.
    pub fn require(&mut self, setup: OpId, another: bool) {
        self.present.insert((setup, another));
    }

    /// Keeps other tests away from these setups' records.
    pub fn own(&mut self, setups: impl IntoIterator<Item = OpId>) {
        self.own.extend(setups);
    }

    /// The calls that turn `from` into `to`.
    pub fn changes(&mut self, from: &Message, to: &Message) -> Vec<Action> {
        let mut actions = Vec::new();
        for (place, _) in from
            .0
            .iter()
            .filter(|(place, _)| to.get(place, "").is_none())
        {
            actions.push(match place {
                Place::Parameter(location, name) => Action::Without(*location, name.clone()),
                Place::Body => Action::Remove(String::new()),
            });
        }
        for (place, draft) in &to.0 {
            match (place, from.get(place, "")) {
                (_, Some(old)) if old == draft => {}
                (Place::Parameter(location, name), _) => actions.push(Action::Parameter(
                    *location,
                    name.clone(),
                    self.argument(draft),
                )),
                (Place::Body, old) => self.change("", old, draft, &mut actions),
            }
        }
        actions
    }

    fn change(&mut self, at: &str, old: Option<&Draft>, new: &Draft, actions: &mut Vec<Action>) {
        match (old, new) {
            (Some(old), new) if old == new => {}
            (Some(Draft::Object(old)), Draft::Object(new)) => {
                actions.extend(
                    old.keys()
                        .filter(|key| !new.contains_key(*key))
                        .map(|key| Action::Remove(child_pointer(at, key))),
                );
                for (key, field) in new {
                    self.change(&child_pointer(at, key), old.get(key), field, actions);
                }
            }
            (Some(Draft::Array(old)), Draft::Array(new)) if old.len() == new.len() => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    self.change(&format!("{at}/{index}"), Some(old), new, actions);
                }
            }
            (Some(Draft::Array(old)), Draft::Repeat(item, count)) if old.first() == Some(item) => {
                actions.push(Action::Repeat(at.to_owned(), *count));
            }
            (_, Draft::Object(_) | Draft::Array(_) | Draft::Repeat(..)) => {
                let outline = outline(new);
                actions.push(if at.is_empty() {
                    Action::Json(outline)
                } else {
                    Action::Set(at.to_owned(), Argument::Literal(outline))
                });
                self.fill(at, new, actions);
            }
            (_, leaf) => actions.push(Action::Set(at.to_owned(), self.argument(leaf))),
        }
    }

    /// Sets the parts that an [`outline`] leaves open.
    fn fill(&mut self, at: &str, draft: &Draft, actions: &mut Vec<Action>) {
        match draft {
            Draft::Literal(_) => {}
            Draft::Object(fields) => fields
                .iter()
                .for_each(|(key, field)| self.fill(&child_pointer(at, key), field, actions)),
            Draft::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| self.fill(&format!("{at}/{index}"), item, actions)),
            Draft::Repeat(item, count) => {
                self.fill(&format!("{at}/0"), item, actions);
                actions.push(Action::Repeat(at.to_owned(), *count));
            }
            leaf => actions.push(Action::Set(at.to_owned(), self.argument(leaf))),
        }
    }

    pub fn argument(&mut self, draft: &Draft) -> Argument {
        match draft {
            Draft::Drawn {
                template,
                number,
                unknown,
            } => Argument::Drawn {
                template: template.to_string(),
                number: *number,
                unknown: *unknown,
            },
            Draft::Late(Late::Fresh(template), _) => Argument::Drawn {
                template: template.clone(),
                number: false,
                unknown: false,
            },
            Draft::Late(Late::Env(name), _) => Argument::Env(name.clone()),
            Draft::Late(Late::Link(link), _) => {
                self.links.push(link.clone());
                Argument::From(self.variable(link.setup, link.another), link.source.clone())
            }
            // In a parameter, a list of one is written like its item.
            Draft::Array(items) if items.len() == 1 && items[0].as_link().is_some() => {
                self.argument(&items[0])
            }
            fixed => Argument::Literal(fixed.sample(2)),
        }
    }

    fn variable(&self, setup: OpId, another: bool) -> String {
        format!(
            "{}{}",
            if another { "other_" } else { "" },
            self.planner.names.setup(setup)
        )
    }

    pub fn finish(self, steps: Vec<Step>) -> (Script, Usage) {
        let ancestors = |id: OpId| &self.planner.recipe(id).ancestors;
        let wanted: BTreeSet<(OpId, bool)> = self
            .links
            .iter()
            .map(|link| (link.setup, link.another))
            .chain(self.present.iter().copied())
            .collect();
        let mut held: BTreeSet<OpId> = wanted
            .iter()
            .flat_map(|(id, _)| ancestors(*id))
            .chain(&self.recipe.ancestors)
            .chain(&self.own)
            .copied()
            .collect();
        held.extend(
            wanted
                .iter()
                .filter(|(_, another)| !another)
                .map(|(id, _)| id),
        );
        let setups: BTreeSet<OpId> = held
            .iter()
            .chain(wanted.iter().map(|(id, _)| id))
            .copied()
            .collect();

        // What stands on a record of the test's own cannot be shared either.
        // A shared setup keeps what it changes to itself, so one that holds all the rest can be shared whole.
        let holds_the_rest =
            |(id, another): &(OpId, bool)| !another && setups.len() == ancestors(*id).len() + 1;
        let is_shared_whole = self.recipe.own.is_empty()
            && self.own.is_empty()
            && self.is_read
            && wanted.iter().any(holds_the_rest);
        let by_setups = setups
            .iter()
            .filter(|_| !is_shared_whole)
            .flat_map(|id| &self.planner.recipe(*id).own);
        let changed: BTreeSet<OpId> = by_setups
            .chain(&self.recipe.own)
            .chain(&self.own)
            .copied()
            .collect();
        let is_own = |id: OpId| changed.contains(&id) || !ancestors(id).is_disjoint(&changed);

        let asks_for_nothing = wanted.is_empty() && self.own.is_empty();
        let own = held
            .iter()
            .filter(|id| is_own(**id) && !asks_for_nothing)
            .map(|id| (Tenure::Own, *id));
        let others = wanted
            .iter()
            .filter(|(id, another)| *another || !is_own(*id));
        let mut needs: Vec<(Tenure, OpId)> = own
            .chain(others.map(|(id, another)| {
                (
                    if *another {
                        Tenure::Another
                    } else {
                        Tenure::Shared
                    },
                    *id,
                )
            }))
            .collect();
        needs.sort_by_key(|&(tenure, id)| match tenure {
            Tenure::Shared => (tenure, 0, Reverse(ancestors(id).len()), id),
            _ => (tenure, ancestors(id).len(), Reverse(0), id),
        });
        let needs = needs
            .into_iter()
            .map(|(tenure, id)| self.need(id, tenure))
            .collect();
        (
            Script { needs, steps },
            Usage {
                setups,
                calls: self.calls,
            },
        )
    }

    fn need(&self, id: OpId, tenure: Tenure) -> Need {
        let another = tenure == Tenure::Another;
        let links: Vec<&Link> = self
            .links
            .iter()
            .filter(|link| link.setup == id && link.another == another)
            .collect();
        let is_news = |link: &&&Link| {
            !link.reason.is_empty()
                && (self.is_base
                    || self
                        .recipe
                        .valid
                        .links()
                        .all(|known| known.label != link.label))
        };
        let mut notes: Vec<Note> = links
            .iter()
            .filter(is_news)
            .map(|link| self.explain(link))
            .collect();
        notes.dedup();
        Need {
            setup: self.planner.names.setup(id).to_owned(),
            tenure,
            variable: links.first().map(|_| self.variable(id, another)),
            notes,
        }
    }

    fn explain(&self, link: &Link) -> Note {
        let doubt = match &link.source {
            Source::Key(name) => {
                format!(", though the description does not say that it returns `{name}`")
            }
            _ => String::new(),
        };
        let maker = &self.planner.catalogue[link.setup].key;
        Note {
            review: link.guess,
            text: format!(
                "`{}` comes from {maker}: {}{doubt}.",
                link.label,
                link.reason.trim_end_matches('.')
            ),
        }
    }
}

/// The fixed parts of `draft`. An open item is null, to keep its place.
fn outline(draft: &Draft) -> Value {
    match draft {
        Draft::Literal(value) => value.clone(),
        Draft::Drawn { .. } | Draft::Late(..) => Value::Null,
        Draft::Array(items) => items.iter().map(outline).collect(),
        Draft::Repeat(item, _) => Value::Array(vec![outline(item)]),
        Draft::Object(fields) => {
            let fixed = fields
                .iter()
                .filter(|(_, field)| !matches!(field, Draft::Drawn { .. } | Draft::Late(..)));
            fixed
                .map(|(key, field)| (key.clone(), outline(field)))
                .collect()
        }
    }
}

/// The function that creates or finds a record through the operation `id`.
pub fn setup(planner: &Planner, id: OpId) -> Setup {
    let entry = &planner.catalogue[id];
    let mut scripter = Scripter::new(planner, id);
    let mut actions = scripter.base();
    let record = entry
        .returned
        .as_ref()
        .map(|record| record.pointer.clone())
        .unwrap_or_default();
    actions.push(if entry.is_read() {
        Action::Found(record)
    } else {
        Action::Created
    });
    let (script, _) = scripter.finish(vec![Step::new(Start::Call(entry.key.clone()), actions)]);
    let warning = planner
        .is_irreversible(id)
        .then(|| Note::plain("The API has no way to delete what this creates."));
    let notes = warning
        .into_iter()
        .chain(planner.recipe(id).notes.iter().cloned())
        .collect();
    Setup {
        name: planner.names.setup(id).to_owned(),
        operation: entry.key.clone(),
        notes,
        script,
    }
}
