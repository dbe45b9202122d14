//! Updating the Kubernetes suite after one changed operation, beside generating it.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use specguard_tests::Sandbox;

use crate::generate::DESCRIPTIONS;
use crate::harness::{Report, Target, race, time};

pub fn measure(report: &mut Report) -> Result<()> {
    let text = std::fs::read_to_string(DESCRIPTIONS.find()?.join("kubernetes.json"))?;
    let description = RefCell::new(serde_json::from_str::<Value>(&text)?);
    let sandbox = Sandbox::new();
    sandbox.write("api.json", text);
    let generate = || {
        let out = tempfile::tempdir()?;
        time(
            sandbox
                .command(&["generate", "api.json", "--out"])
                .arg(out.path().join("suite")),
            &[0],
        )
    };
    let update = || {
        let mut description = description.borrow_mut();
        add_parameter(&mut description).context("the description has no GET with parameters")?;
        sandbox.write("api.json", description.to_string());
        let usage = time(&mut sandbox.command(&["update", "--suite", "suite"]), &[0])?;
        ensure!(
            usage.output.contains("added"),
            "the update added no test:\n{}",
            usage.output
        );
        Ok(usage)
    };
    sandbox
        .run(&["generate", "api.json", "--out", "suite"])
        .exits(0);
    let [updating, generating] = race(9, [&update, &generate])?;
    report.usage("update", &updating);
    report.usage("generate", &generating);
    report.figure(
        "time of an update over that of generating",
        updating.seconds / generating.seconds,
        Target::AtMost(1.0),
    );
    report.figure(
        "the same in CPU time",
        updating.cpu_seconds / generating.cpu_seconds,
        Target::None,
    );
    Ok(())
}

/// Gives the first read that has parameters one more.
fn add_parameter(description: &mut Value) -> Option<()> {
    let mut paths = description["paths"].as_object_mut()?.values_mut();
    let parameters =
        paths.find_map(|item| item.get_mut("get")?.get_mut("parameters")?.as_array_mut())?;
    let name = format!("depth{}", parameters.len());
    parameters.push(
        json!({ "name": name, "in": "query", "type": "integer", "schema": { "type": "integer" } }),
    );
    Some(())
}
