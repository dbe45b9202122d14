//! From recorded responses to a baseline, beside the original's inference on the same bodies.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use fastrand::Rng;
use specguard_runtime::exchange::{Exchange, HttpRequest, HttpResponse};
use specguard_runtime::recording::Writer;
use specguard_tests::Sandbox;

use crate::harness::{Peer, Report, Target, race, time};

const PART_BYTES: usize = 100_000_000;
const PARTS: usize = 10;
/// The original holds everything in memory, so it gets only the first parts.
const PEER_PARTS: usize = 2;

const PEER_SCRIPT: &str = "\
import json, sys
from specguard.schema_inferer import infer
print(infer([json.loads(line) for name in sys.argv[1:] for line in open(name)])['inferred_schema'])";

pub fn measure(report: &mut Report) -> Result<()> {
    let python = Peer::ORIGINAL.find()?.with_file_name("python");
    let sandbox = Sandbox::new();
    let mut rng = Rng::with_seed(1);
    for part in 0..PARTS {
        write_part(&sandbox, part, &mut rng)?;
    }
    let ours = |parts: &str| {
        // The command stands for a suite, and hands over recordings that are ready.
        let link = format!(
            r#"mkdir "$SPECGUARD_RECORD_DIR" && ln -s "$PWD"/{parts}/* "$SPECGUARD_RECORD_DIR""#
        );
        let usage = time(
            &mut sandbox.command(&["baseline", "--", "sh", "-c", &link]),
            &[0],
        )?;
        ensure!(
            sandbox.read("baseline.json").contains("[].lines[].price"),
            "the baseline lacks a field"
        );
        std::fs::remove_file(sandbox.path("baseline.json"))?;
        Ok(usage)
    };
    let peer = |files: &[&str]| {
        time(
            sandbox.program(&python, &["-c", PEER_SCRIPT]).args(files),
            &[0],
        )
    };
    let [small, theirs] = race(3, [&|| ours("part0"), &|| peer(&["0.jsonl"])])?;
    let (large, their_double) = (ours("part*")?, peer(&["0.jsonl", "1.jsonl"])?);
    report.usage("specguard baseline, 100 MB", &small);
    report.usage("specguard baseline, 1 GB", &large);
    report.usage("the original's inference, 100 MB", &theirs);
    report.usage("the original's inference, 200 MB", &their_double);
    report.figure(
        "times faster",
        theirs.seconds / small.seconds,
        Target::AtLeast(10.0),
    );
    report.figure(
        "times less CPU",
        theirs.cpu_seconds / small.cpu_seconds,
        Target::None,
    );
    report.figure(
        "memory at 1 GB, to that at 100 MB",
        large.peak_megabytes / small.peak_megabytes,
        Target::AtMost(1.2),
    );
    Ok(())
}

/// Writes pages of 25 orders as a recording and, for the original, as lines of JSON.
fn write_part(sandbox: &Sandbox, part: usize, rng: &mut Rng) -> Result<()> {
    let recording = Writer::create_in(&sandbox.path(&format!("part{part}")))?;
    let lines = (part < PEER_PARTS).then(|| File::create(sandbox.path(&format!("{part}.jsonl"))));
    let mut lines = lines.transpose()?.map(BufWriter::new);
    let mut written = 0;
    while written < PART_BYTES {
        let page = format!(
            "[{}]",
            Vec::from_iter((0..25).map(|_| order(rng))).join(",")
        );
        written += page.len();
        if let Some(lines) = &mut lines {
            writeln!(lines, "{page}")?;
        }
        recording.append(&exchange(page))?;
    }
    Ok(())
}

fn order(rng: &mut Rng) -> String {
    let lines = (0..rng.u8(1..=4)).map(|_| {
        let (sku, quantity, price) = (
            rng.u16(..),
            rng.u8(1..10),
            f64::from(rng.u16(100..9900)) / 100.0,
        );
        format!(r#"{{"sku":"SKU-{sku}","quantity":{quantity},"price":{price}}}"#)
    });
    let lines = Vec::from_iter(lines).join(",");
    let (id, customer, warehouse) = (rng.u64(..), rng.u32(..1_000_000), rng.u8(..50));
    let status = ["open", "paid", "sent"][rng.usize(..3)];
    let note = ["null", r#""Leave the parcel at the door, please""#][rng.usize(..2)];
    let (day, is_gift, stock) = (rng.u8(10..29), rng.bool(), rng.u8(..));
    format!(
        r#"{{"id":"ord_{id:016x}","status":"{status}","created_at":"2026-01-{day}T10:30:00Z","gift":{is_gift},"note":{note},"customer":{{"id":{customer},"name":"Customer {customer}","email":"c{customer}@example.test"}},"lines":[{lines}],"stock":{{"wh_{warehouse:08x}":{stock}}}}}"#
    )
}

fn exchange(page: String) -> Exchange {
    let json = HeaderValue::from_static("application/json");
    Exchange {
        operation: None,
        request: HttpRequest {
            method: Method::GET,
            url: "http://localhost/orders".into(),
            headers: HeaderMap::new(),
            body: Default::default(),
        },
        response: HttpResponse {
            status: StatusCode::OK,
            headers: HeaderMap::from_iter([(header::CONTENT_TYPE, json)]),
            body: page.into(),
            truncated: false,
        },
    }
}
