//! Random description changes, mixed with random hand edits.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use specguard::suite::{Options, Runtime, Update};
use specguard_tests::{Sandbox, repository};

/// Each resource with the one that it lies under.
const RESOURCES: [(&str, Option<usize>); 4] = [
    ("org", None),
    ("team", Some(0)),
    ("member", Some(1)),
    ("pet", None),
];

#[derive(Clone)]
struct Resource {
    /// Create, list, read and delete.
    operations: [bool; 4],
    max_length: u32,
    has_size: bool,
    tag: &'static str,
    id_suffix: &'static str,
    key: &'static str,
    version: &'static str,
}

struct World {
    sandbox: Sandbox,
    random: Rng,
    resources: Vec<Resource>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut resource = |_| Resource {
            operations: [true, random.bool(), true, random.bool()],
            max_length: 30,
            has_size: false,
            tag: "first",
            id_suffix: "",
            key: "Id",
            version: "v1",
        };
        let resources = RESOURCES.map(&mut resource).into();
        Self {
            sandbox: Sandbox::new(),
            random,
            resources,
        }
    }

    fn change(&mut self, may_remove: bool) {
        let random = &mut self.random;
        let resource = &mut self.resources[random.usize(..RESOURCES.len())];
        match random.u8(..if may_remove { 10 } else { 6 }) {
            0 => resource.max_length = random.u32(20..40),
            1 => resource.has_size ^= true,
            2 => resource.tag = random.choice(["first", "second", "third"]).unwrap(),
            3 => resource.id_suffix = random.choice(["", "Now"]).unwrap(),
            4 => resource.key = random.choice(["Id", "_id"]).unwrap(),
            5 => resource.operations[random.usize(..4)] = true,
            6 => resource.version = random.choice(["v1", "v2"]).unwrap(),
            _ => resource.operations[random.usize(..4)] ^= true,
        }
    }

    fn description(&self) -> Value {
        let mut paths =
            json!({ "/health": { "get": { "responses": { "200": { "description": "" } } } } });
        let mut items: Vec<(String, Vec<Value>)> = Vec::new();
        for ((name, parent), resource) in RESOURCES.into_iter().zip(&self.resources) {
            let (above, outer) = parent
                .map_or((format!("/{}", resource.version), Vec::new()), |parent| {
                    items[parent].clone()
                });
            let key = format!("{name}{}", resource.key);
            let list = format!("{above}/{name}s");
            let item = format!("{list}/{{{key}}}");
            let inner = [outer.clone(), vec![json!({ "name": key, "in": "path", "required": true, "schema": { "type": "integer" } })]].concat();
            let mut sent = json!({ "type": "object", "required": ["title"], "properties": { "title": { "type": "string", "maxLength": resource.max_length } } });
            if resource.has_size {
                sent["properties"]["size"] = json!({ "type": "integer", "minimum": 1 });
            }
            let record = json!({ "type": "object", "properties": { "id": { "type": "integer" }, "title": { "type": "string" } } });
            let body = |schema: &Value| json!({ "description": "", "content": { "application/json": { "schema": schema } } });
            let operations = [
                (
                    "create",
                    &list,
                    "post",
                    json!({ "parameters": outer, "requestBody": body(&sent), "responses": { "201": body(&record) } }),
                ),
                (
                    "list",
                    &list,
                    "get",
                    json!({ "parameters": outer, "responses": { "200": body(&json!({ "type": "array", "items": record })) } }),
                ),
                (
                    "read",
                    &item,
                    "get",
                    json!({ "parameters": inner, "responses": { "200": body(&record) } }),
                ),
                (
                    "delete",
                    &item,
                    "delete",
                    json!({ "parameters": inner, "responses": { "204": { "description": "" } } }),
                ),
            ];
            for ((verb, path, method, mut operation), _) in operations
                .into_iter()
                .zip(resource.operations)
                .filter(|(_, is_there)| *is_there)
            {
                operation["operationId"] = format!("{verb}_{name}{}", resource.id_suffix).into();
                operation["tags"] = json!([resource.tag]);
                paths[path][method] = operation;
            }
            items.push((item, inner));
        }
        json!({ "openapi": "3.0.3", "info": { "title": "t", "version": "1" }, "paths": paths })
    }

    /// Returns how many files it wrote.
    fn update(&self, folder: &str, options: Options) -> usize {
        let runtime = Some(Runtime::Path(repository().join("specguard-runtime")));
        let update =
            Update::begin(&self.sandbox.path(folder), Options { runtime, ..options }).unwrap();
        let api = specguard::spec::from_text("api.json", &self.description().to_string()).unwrap();
        update
            .finish(&api)
            .unwrap_or_else(|error| panic!("{error}"))
            .files
            .len()
    }

    fn sources(&self, folder: &str) -> Vec<(String, String)> {
        let files = self
            .sandbox
            .snapshot(folder)
            .into_iter()
            .map(|(path, text)| (path.display().to_string(), text));
        files
            .filter(|(path, _)| path.ends_with(".rs") || path == "contract.jsonl")
            .collect()
    }

    /// Each line of the sources with the functions and modules around it, in no order.
    fn lines(&self, folder: &str) -> BTreeSet<String> {
        let mut lines = BTreeSet::new();
        for (file, text) in self.sources(folder) {
            for paragraph in text.split("\n\n") {
                let head = paragraph
                    .lines()
                    .find(|line| line.contains("fn "))
                    .unwrap_or_default();
                lines.extend(
                    paragraph
                        .lines()
                        .map(|line| format!("{file} {head} {line}")),
                );
            }
        }
        lines
    }

    /// Deletes a test that is not the last of its module, and says so in a comment in that module.
    fn delete_a_test(&mut self, folder: &str) -> Option<String> {
        let (file, mut text, place) = self.function(folder);
        let deleted = text[place.clone()].to_owned();
        if !text[..place.start].ends_with("]\n") || !text[place.end..].starts_with("\n\n") {
            return None;
        }
        let name = deleted.trim_start().split('(').next()?;
        let start = text[..place.start].rfind("\n\n")?;
        text.replace_range(start..place.end, "");
        text.insert_str(
            text[..start].rfind("    use super")?,
            &format!("    // Deleted {name}!\n"),
        );
        self.sandbox.write(&file, text);
        Some(deleted)
    }

    /// Picks a function at random: its file, and its text from `fn` to its closing brace.
    fn function(&mut self, folder: &str) -> (String, String, std::ops::Range<usize>) {
        let mut functions = Vec::new();
        for (file, text) in self
            .sources(folder)
            .into_iter()
            .filter(|(file, _)| !["main.rs", "support.rs"].contains(&&**file))
        {
            let (start, end) = if file == "setup.rs" {
                ("pub fn ", "\n}")
            } else {
                ("    fn ", "\n    }")
            };
            for (at, _) in text.match_indices(start) {
                functions.push((
                    format!("{folder}/{file}"),
                    text.clone(),
                    at..at + text[at..].find(end).unwrap() + end.len(),
                ));
            }
        }
        self.random.choice(functions).unwrap()
    }
}

#[test]
fn without_edits_an_update_gives_what_generate_gives() {
    for seed in 0..12 {
        let mut world = World::new(seed);
        let prune = seed % 2 == 1;
        world.update("suite", Options::default());
        for round in 0..5 {
            (0..2).for_each(|_| world.change(prune));
            world.update(
                "suite",
                Options {
                    prune,
                    ..Options::default()
                },
            );
            let fresh = format!("{round}/suite");
            world.update(&fresh, Options::default());
            let (updated, fresh) = (world.lines("suite"), world.lines(&fresh));
            let differences: Vec<_> = updated.symmetric_difference(&fresh).collect();
            assert!(
                differences.is_empty(),
                "seed {seed}, round {round}: {differences:#?}"
            );
        }
    }
}

#[test]
fn no_edit_is_ever_lost() {
    let mut last = None;
    for seed in 0..16 {
        let mut world = World::new(seed);
        let suite = world.sandbox.unique_name();
        world.update(&suite, Options::default());
        let mut kept = Vec::<String>::new();
        for round in 0..6 {
            for edit in 0..2 {
                let (file, mut text, place) = world.function(&suite);
                let old = text[place.clone()].to_owned();
                let is_copy = world.random.bool()
                    && old.starts_with("    fn ")
                    && !old.contains("-> Request");
                let new = if is_copy {
                    let copy = old.replacen("fn ", &format!("fn mine_{round}_{edit}_"), 1);
                    text.insert_str(place.end, &format!("\n\n    #[happy]\n{copy}"));
                    copy
                } else {
                    kept.retain(|earlier| *earlier != old);
                    let edited =
                        old.replacen("{\n", &format!("{{\n        // Edit {round}.{edit}\n"), 1);
                    text.replace_range(place, &edited);
                    edited
                };
                world.sandbox.write(&file, text);
                kept.push(new);
            }
            if let Some(deleted) = world.delete_a_test(&suite) {
                kept.retain(|edit| *edit != deleted);
                world.update(
                    &suite,
                    Options {
                        adopt_edits: true,
                        ..Options::default()
                    },
                );
            }
            (0..2).for_each(|_| world.change(true));
            let prune = world.random.u8(..5) == 0;
            world.update(
                &suite,
                Options {
                    adopt_edits: true,
                    prune,
                    ..Options::default()
                },
            );
            let all: String = world
                .sources(&suite)
                .into_iter()
                .map(|(_, text)| text)
                .collect();
            for edit in &kept {
                assert!(
                    all.contains(edit),
                    "seed {seed}, round {round} lost:\n{edit}"
                );
            }
            for module in all.split("#[endpoint") {
                for name in module
                    .split("// Deleted ")
                    .skip(1)
                    .filter_map(|note| note.split('!').next())
                {
                    assert!(
                        !module.contains(&format!("{name}(")),
                        "seed {seed}, round {round} brought back {name}"
                    );
                }
            }
            for used in all.split("setup::").skip(1) {
                let name = used
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap();
                assert!(
                    all.contains(&format!("pub fn {name}(")),
                    "seed {seed}, round {round} lacks the setup {name}"
                );
            }
            assert_eq!(
                world.update(
                    &suite,
                    Options {
                        prune,
                        ..Options::default()
                    }
                ),
                0,
                "seed {seed}, round {round} did not settle"
            );
        }
        last = Some((world, suite));
    }
    let (world, suite) = last.unwrap();
    world
        .sandbox
        .run(&["run", &suite, "--", "--list"])
        .exits(0)
        .says("mine_");
}
