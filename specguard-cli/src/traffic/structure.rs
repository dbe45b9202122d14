//! The outline of recorded JSON bodies: names and types, and no value. A test checks it with
//! `expect_structure`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use specguard_runtime::structure::{ANY, EVERY_KEY, OPTIONAL, type_name};

use super::secrets::Secrets;
use crate::drift::is_data;

/// What all `bodies` have in common, if that is anything.
pub(super) fn of_bodies(bodies: &[Value], secrets: &Secrets) -> Option<Value> {
    let outline = outline(&Vec::from_iter(bodies), secrets);
    (outline != ANY && !bodies.contains(&Value::Null)).then_some(outline)
}

/// `samples` are the values seen at one place.
fn outline(samples: &[&Value], secrets: &Secrets) -> Value {
    let known: Vec<&Value> = samples.iter().copied().filter(|it| !it.is_null()).collect();
    let agreed = known
        .first()
        .filter(|first| known.iter().all(|it| type_name(it) == type_name(first)));
    match agreed {
        None => ANY.into(),
        Some(Value::Object(_)) => object(&known, secrets),
        Some(Value::Array(_)) => {
            let items: Vec<&Value> = known
                .iter()
                .filter_map(|it| it.as_array())
                .flatten()
                .collect();
            let item = outline(&items, secrets);
            Value::Array(if item == ANY { Vec::new() } else { vec![item] })
        }
        Some(scalar) => type_name(scalar).into(),
    }
}

fn object(objects: &[&Value], secrets: &Secrets) -> Value {
    // The keys of a map are data: they change, and they may be personal or secret.
    let varies = |name: &str| {
        is_data(name) || (name.contains(|c: char| c.is_ascii_digit()) && secrets.appear_in(name))
    };
    let mut fields = BTreeMap::<&str, Vec<&Value>>::new();
    for (name, value) in objects.iter().filter_map(|it| it.as_object()).flatten() {
        fields.entry(name).or_default().push(value);
    }
    if !fields.is_empty() && fields.keys().all(|name| varies(name)) {
        fields = [(EVERY_KEY, fields.into_values().flatten().collect())].into();
    } else {
        fields.retain(|name, _| !varies(name) && *name != EVERY_KEY && !name.ends_with(OPTIONAL));
    }
    let field = |(name, values): (&str, Vec<&Value>)| {
        let outline = outline(&values, secrets);
        let is_sometimes_null = outline != ANY && values.iter().any(|it| it.is_null());
        let is_optional = name != EVERY_KEY && (values.len() < objects.len() || is_sometimes_null);
        (
            if is_optional {
                format!("{name}{OPTIONAL}")
            } else {
                name.to_owned()
            },
            outline,
        )
    };
    Value::Object(fields.into_iter().map(field).collect::<Map<_, _>>())
}
