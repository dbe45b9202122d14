//! The pet store many times over: an API of any size, with a fast server.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use specguard::demo::{self, Demo};
use specguard_tests::{Loopback, Sandbox, repository};

pub fn description(count: usize) -> Result<String> {
    let mut description: Value = specguard::document::parse("petstore.yaml", Demo::DESCRIPTION)?;
    let original = description["paths"].take();
    let mut paths = Map::new();
    for store in 0..count {
        for (path, item) in original.as_object().context("the description has paths")? {
            let mut item = item.clone();
            for operation in item.as_object_mut().into_iter().flat_map(Map::values_mut) {
                if let Some(id) = operation["operationId"].as_str() {
                    operation["operationId"] = format!("{id}InStore{store}").into();
                    operation["tags"] = json!([format!("store{store}")]);
                }
            }
            paths.insert(format!("/store{store}{path}"), item);
        }
    }
    description["paths"] = paths.into();
    Ok(description.to_string())
}

/// Writes the description of `count` stores to `NAME.json`, and generates the suite `NAME`.
pub fn generate(sandbox: &Sandbox, name: &str, count: usize) -> Result<()> {
    let file = format!("{name}.json");
    sandbox.write(&file, description(count)?);
    let mut command = sandbox.command(&["generate", &file, "--out", name, "--runtime"]);
    crate::harness::time(command.arg(repository().join("specguard-runtime")), &[0]).map(drop)
}

pub fn serve(count: usize) -> Loopback {
    let nest = |router: axum::Router, store| {
        router.nest(&format!("/store{store}"), demo::router(Default::default()))
    };
    Loopback::serve((0..count).fold(axum::Router::new(), nest))
}
