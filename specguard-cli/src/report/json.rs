//! The JSON report.

use serde_json::{Value, json};

use super::{Report, Summary};

const VERSION: u32 = 1;

/// One service's report, or a fleet's: all findings together, and each service under `services`.
pub fn render(reports: &[Report], generated_at: &str) -> Value {
    let mut document = match reports {
        [report] => service(report),
        _ => {
            let findings = reports.iter().flat_map(|report| {
                report.findings.iter().map(|finding| {
                    let mut finding = json!(finding);
                    finding["service"] = json!(report.service);
                    finding
                })
            });
            json!({
                "findings": findings.collect::<Vec<_>>(),
                "summary": Summary::of(reports),
                "services": reports.iter().map(service).collect::<Vec<_>>(),
            })
        }
    };
    document["version"] = json!(VERSION);
    document["generated_at"] = json!(generated_at);
    document
}

/// The report of one service, without a version or a time.
pub fn service(report: &Report) -> Value {
    let mut document = json!(report);
    document["summary"] = json!(Summary::of(std::slice::from_ref(report)));
    document["result"] = json!(report.result());
    document
}
