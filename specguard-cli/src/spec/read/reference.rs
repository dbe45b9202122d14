//! Follows `$ref`.

use std::collections::{BTreeMap, HashMap};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use specguard_runtime::redact::unescape_token;

use super::Reader;
use super::library::File;
use super::place::{Object, Place};

/// How many references may lead from one to the next.
const MAX_HOPS: usize = 32;

impl<'a> Reader<'a> {
    /// The value at `place` with its references followed. One that leads nowhere gets a warning.
    pub(super) fn object(&mut self, place: Place<'a>) -> Option<Object<'a>> {
        let mut chain = Object(vec![place]);
        while let Some(Value::String(reference)) = chain.place().value.get("$ref") {
            if chain.0.len() > MAX_HOPS {
                self.warn(
                    &chain.0[0],
                    "this reference leads back to itself, and is left out",
                );
                return None;
            }
            let next = self.resolve(chain.place(), reference)?;
            chain.0.push(next);
        }
        Some(chain)
    }

    /// The members of the map that `parent` has under `key`.
    pub(super) fn map(&mut self, parent: &Object<'a>, key: &str) -> BTreeMap<&'a str, Place<'a>> {
        let map = parent.get(key).and_then(|place| self.object(place));
        map.map(|map| map.members()).unwrap_or_default()
    }

    /// What `reference`, which stands at `from`, points to. If nothing, there is a warning.
    pub(super) fn resolve(&mut self, from: &Place<'a>, reference: &str) -> Option<Place<'a>> {
        let found = self.locate(from, reference, MAX_HOPS);
        if let Err(reason) = &found {
            let shown = reference.split('?').next().unwrap_or_default();
            let shown = shown.rsplit('@').next().unwrap_or_default();
            self.warn(
                from,
                format!("what `{shown}` refers to is left out: {reason}"),
            );
        }
        found.ok()
    }

    fn locate(
        &mut self,
        from: &Place<'a>,
        reference: &str,
        hops: usize,
    ) -> Result<Place<'a>, String> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let starts = match address {
            "" if fragment.is_empty() => enclosing_schemas(from).collect(),
            "" => Vec::new(),
            _ => vec![self.resource(from.file, address)?],
        };
        let first = starts
            .into_iter()
            .next()
            .unwrap_or_else(|| Place::root(from.file));
        if let Some(found) = self.descend(first.clone(), &fragment, hops) {
            return Ok(found);
        }
        if address.is_empty() && hops == MAX_HOPS {
            // A schema that was pasted in keeps its own `#/$defs`, and a file that was split off
            // keeps the `#/components` of the main one.
            let mut others = ancestors(from).chain([self.root.clone()]);
            if let Some(found) = others.find_map(|start| self.descend(start, &fragment, 0)) {
                return Ok(found);
            }
        }
        Err(format!("{} has nothing there", first.file.name))
    }

    /// The schema with this `$id`, else the file at this address.
    fn resource(&mut self, referrer: &'a File, address: &str) -> Result<Place<'a>, String> {
        for file in [referrer, self.root.file] {
            if file.value.get("$self").is_some_and(|own| own == address) {
                return Ok(Place::root(file));
            }
            if let Some(found) = identified(file, address) {
                return Ok(found);
            }
        }
        let url = referrer
            .url
            .join(address)
            .map_err(|error| error.to_string())?;
        self.library.follow(&url, referrer).map(Place::root)
    }

    fn descend(&mut self, start: Place<'a>, fragment: &str, hops: usize) -> Option<Place<'a>> {
        if !fragment.is_empty() && !fragment.contains('/') {
            return identified(start.file, &format!("#{fragment}")).or_else(|| start.get(fragment));
        }
        let mut place = start;
        for segment in fragment
            .split('/')
            .skip(usize::from(fragment.starts_with('/')))
        {
            let key = unescape_token(segment);
            place = match place.get(&key) {
                Some(child) => child,
                None if key.is_empty() => place,
                None => {
                    // The pointer may pass through a reference. Halving bounds the work of loops.
                    let reference = place.value.get("$ref")?.as_str().filter(|_| hops > 0)?;
                    self.locate(&place, reference, hops / 2).ok()?.get(&key)?
                }
            };
        }
        Some(place)
    }
}

/// `place` and the values that hold it, the nearest first.
fn ancestors<'a>(place: &Place<'a>) -> impl Iterator<Item = Place<'a>> {
    let ends = place.pointer.rmatch_indices('/').map(|(end, _)| end);
    let ends = std::iter::once(place.pointer.len()).chain(ends);
    ends.filter_map(|end| at(place.file, &place.pointer[..end]))
}

/// The schemas around `place` that are documents of their own, the nearest first.
fn enclosing_schemas<'a>(place: &Place<'a>) -> impl Iterator<Item = Place<'a>> {
    ancestors(place).filter(|outer| {
        let is_marked = ["$id", "$schema"]
            .iter()
            .any(|key| outer.value.get(key).is_some());
        is_marked || matches!(outer.pointer.as_str(), "/request" | "/response")
    })
}

fn at<'a>(file: &'a File, pointer: &str) -> Option<Place<'a>> {
    Some(Place {
        file,
        pointer: pointer.to_owned(),
        value: file.value.pointer(pointer)?,
    })
}

fn identified<'a>(file: &'a File, identifier: &str) -> Option<Place<'a>> {
    let identifiers = file.identifiers.get_or_init(|| index(file));
    at(file, identifiers.get(identifier)?)
}

fn index(file: &File) -> HashMap<String, String> {
    let mut identifiers = HashMap::new();
    let mut pending = vec![Place::root(file)];
    while let Some(place) = pending.pop() {
        let mut names = Vec::new();
        if let Some(Value::String(id)) = place.value.get("$id") {
            // Schemas of one bundle name each other by the last segment, too.
            names.extend([id, id.rsplit('/').next().unwrap_or_default()].map(str::to_owned));
        }
        let anchors = ["$anchor", "$dynamicAnchor"].map(|key| place.value[key].as_str());
        names.extend(anchors.into_iter().flatten().map(|name| format!("#{name}")));
        identifiers.extend(names.into_iter().map(|name| (name, place.pointer.clone())));
        let children = place.members().map(|(_, child)| child).chain(place.items());
        pending.extend(children.filter(|child| child.value.is_object() || child.value.is_array()));
    }
    identifiers
}
