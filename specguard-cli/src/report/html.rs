//! One self-contained HTML page.

use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde_json::{Value, json};

use super::history::History;
use super::{Coverage, Report, json};
use crate::console::plain;

/// How many runs the chart shows.
const CHARTED: usize = 60;

/// The page. It is complete without scripts, which only drive its filters.
pub fn render(reports: &[Report], history: &History, generated_at: &str) -> String {
    let services = reports.iter().map(|report| {
        let runs = history
            .runs
            .iter()
            .filter(|run| run.service == report.service);
        let mut runs: Vec<_> = runs.rev().take(CHARTED).collect();
        runs.reverse();
        let totals = runs.iter().map(|run| run.summary.total());
        let coverage = [Coverage::Compared].into_iter().chain(Coverage::GAPS);
        let coverage = coverage.map(|coverage| {
            let count = report.endpoints(coverage).count();
            json!({ "name": coverage, "label": coverage.label(), "count": count })
        });
        let mut service = json::service(report);
        service["tallest"] = json!(totals.max().unwrap_or(0).max(1));
        service["runs"] = json!(runs);
        service["coverage"] = coverage.collect();
        service["compared"] = json!(report.compared());
        service
    });
    let services: Vec<Value> = services.collect();
    let mut environment = Environment::new();
    environment.add_filter("plain", |text: &str| plain(text).to_string());
    // The name's extension turns escaping on.
    let page = environment.render_named_str(
        "report.html",
        specguard_templates::REPORT_HTML,
        context!(services => Serde(&services), generated_at),
    );
    page.expect("the built-in template fits the report")
}
