//! Each command on an input of the usual size, and on one ten times as large.

use anyhow::Result;
use serde_json::{Value, json};
use specguard::demo::Demo;
use specguard_tests::{Loopback, Sandbox};

use crate::harness::{Report, Target, Usage, race, time};
use crate::stores;

const USUAL_STORES: usize = 40;
const FACTOR: usize = 10;
/// Room for noise, and for sorting.
const SLACK: f64 = 1.3;

/// Later commands use what earlier ones wrote. [`Inputs::time`] fills in the words in capitals.
const COMMANDS: [&str; 10] = [
    "generate api.json --out fresh --dry-run",
    "update next.json --suite SUITE --dry-run",
    "diff api.json next.json",
    "run SUITE",
    "baseline --suite SUITE --force",
    "guard --suite SUITE --html drift.html",
    "auto --suite SUITE",
    "import traffic.har --force --allow-mutating-requests --spec api.json \
        --suite recorded --corpus corpus.yaml --baseline recorded.json",
    "validate --corpus corpus.yaml --old-url URL --new-url URL --allow-mutating-requests",
    "compare --corpus corpus.yaml --old-url URL --new-url URL --allow-mutating-requests \
        --header AUTHORIZATION --ignore-pointer /created_at",
];

/// The inputs of all commands, in one size.
struct Inputs {
    sandbox: Sandbox,
    server: Loopback,
    /// Suites of one name would push each other out of the shared target folder.
    suite: String,
}

impl Inputs {
    fn new(stores: usize) -> Result<Self> {
        let (sandbox, server) = (Sandbox::new(), stores::serve(stores));
        let suite = format!("stores{stores}");
        stores::generate(&sandbox, &suite, stores)?;
        let description = stores::description(stores)?;
        sandbox.write(
            "next.json",
            description.replace(r#""name":{"#, r#""title":{"#),
        );
        sandbox.write("api.json", description);
        sandbox.write("traffic.har", traffic(stores));
        let inputs = Self {
            sandbox,
            server,
            suite,
        };
        inputs.time("run SUITE")?;
        Ok(inputs)
    }

    fn time(&self, arguments: &str) -> Result<Usage> {
        let authorization = format!("Authorization: Bearer {}", Demo::TOKEN);
        let arguments = arguments.split_whitespace().map(|word| match word {
            "SUITE" => &self.suite,
            "URL" => &self.server.url,
            "AUTHORIZATION" => &authorization,
            other => other,
        });
        let mut command = self.sandbox.command(&Vec::from_iter(arguments));
        command
            .env("SPECGUARD_BASE_URL", &self.server.url)
            .env("SPECGUARD_AUTH_TOKEN", Demo::TOKEN);
        time(&mut command, &[0])
    }
}

pub fn measure(report: &mut Report) -> Result<()> {
    let usual = Inputs::new(USUAL_STORES)?;
    let large = Inputs::new(USUAL_STORES * FACTOR)?;
    let bound = Target::AtMost(FACTOR as f64 * SLACK);
    for arguments in COMMANDS {
        let name = arguments.split(' ').next().unwrap_or_default();
        let [usual, large] = race(3, [&|| usual.time(arguments), &|| large.time(arguments)])?;
        report.usage(name, &usual);
        report.usage(&format!("{name}, {FACTOR} times the input"), &large);
        report.figure(
            "times the CPU",
            large.cpu_seconds / usual.cpu_seconds,
            bound,
        );
        let memory = large.peak_megabytes / usual.peak_megabytes;
        report.figure("times the memory", memory, bound);
    }
    Ok(())
}

/// A HAR file in which pets are added to each store, and read.
fn traffic(stores: usize) -> String {
    const PETS: usize = 20;
    let visit = |id: usize| {
        let pets = format!("http://localhost/store{}/pets", id % stores);
        let draft = json!({ "name": format!("pet {id}") });
        let pet = json!({ "id": 1000 + id, "name": draft["name"], "status": "available" });
        let body =
            |value: &Value| json!({ "mimeType": "application/json", "text": value.to_string() });
        let entry = |request: Value, status: u16| json!({ "request": request, "response": { "status": status, "content": body(&pet) } });
        [
            entry(
                json!({ "method": "POST", "url": pets, "postData": body(&draft) }),
                201,
            ),
            entry(
                json!({ "method": "GET", "url": format!("{pets}/{}", pet["id"]) }),
                200,
            ),
        ]
    };
    // As text, since this program's own peak is the floor of each figure for memory.
    let entries = (0..stores * PETS)
        .flat_map(visit)
        .map(|entry| entry.to_string());
    format!(
        r#"{{"log":{{"entries":[{}]}}}}"#,
        Vec::from_iter(entries).join(",")
    )
}
