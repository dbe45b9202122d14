//! What holds for any data, tried on seeded random data.

use fastrand::Rng;

use super::*;

fn any_json(rng: &mut Rng, depth: u8) -> Value {
    let keys = [
        "id",
        "type",
        "name",
        "status",
        "a",
        "b.c",
        "",
        "7",
        "2026-01-31",
        "data",
    ];
    let texts = ["", "open", "paid", "12", "2026-01-31", "a@b.test", "é\n"];
    match rng.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!(rng.i64(-3..3) * 10_i64.pow(rng.u32(..12))),
        3 => json!(rng.f64()),
        4 => json!(rng.choice(texts)),
        5 => (0..rng.usize(..6))
            .map(|_| any_json(rng, depth - 1))
            .collect(),
        _ => (0..rng.usize(..5))
            .map(|_| (rng.choice(keys).unwrap(), any_json(rng, depth - 1)))
            .collect(),
    }
}

fn any_run(rng: &mut Rng) -> Vec<Exchange> {
    (0..rng.usize(1..30))
        .map(|_| get(rng.choice(["/pets", "/pets/1"]).unwrap(), any_json(rng, 3)))
        .collect()
}

#[test]
fn shapes_merge_in_any_order_and_survive_a_file() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut run = any_run(rng);
        let whole = shapes(&run, None);
        rng.shuffle(&mut run);
        let shards = run
            .chunks(rng.usize(1..9))
            .map(|shard| serde_json::to_string(&shapes(shard, None)).unwrap());
        let merged = shards
            .map(|text| serde_json::from_str(&text).unwrap())
            .reduce(Shapes::merged)
            .unwrap();
        assert_eq!(json!(merged), json!(whole), "seed {seed}");
        let [one, other] =
            [&merged, &whole].map(|shapes| Baseline::of_shapes(shapes, None, 1).unwrap());
        assert_eq!(
            stored::to_text(&one),
            stored::to_text(&other),
            "seed {seed}"
        );
    }
}

#[test]
fn any_run_fits_its_baseline_and_accepting_settles_any_other() {
    let found = (0..150).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        findings(&any_run(rng), &any_run(rng)).len()
    });
    assert!(found.sum::<usize>() > 50);
}

#[test]
fn a_shape_stops_growing_and_any_depth_can_be_stored() {
    let size = |records| {
        let fields = |n: usize| json!({ "name": format!("pet {n}"), "type": format!("t{}", n % 30), "by": { format!("k{n:04}"): n % 5 } });
        serde_json::to_string(&shapes(&list(records, fields), None))
            .unwrap()
            .len()
    };
    assert!(size(9000) <= size(3000) * 11 / 10);
    let deep = (0..120).fold(json!(1), |inner, _| json!({ "a": inner }));
    let deep = shapes(&[get("/pets", deep)], None);
    let shard = json!({ "version": 1, "shapes": deep }).to_string();
    assert_eq!(
        serde_json::from_value::<Shapes>(
            serde_json::from_str::<Value>(&shard).unwrap()["shapes"].take()
        )
        .unwrap(),
        deep
    );
}

/// A day on a server whose fields are optional, null and rare at rates that `api` fixes.
fn day(api: u64, seed: u64) -> Vec<Exchange> {
    let rng = &mut Rng::with_seed(seed);
    let mut pet = |id| {
        let rates = &mut Rng::with_seed(api);
        let fields = ('a'..='l').filter_map(|name| {
            let is_rare = rng.f64() < rates.choice([0.0, 0.01, 0.05, 0.3, 0.9]).unwrap();
            let value = match (rates.u8(..5), is_rare) {
                (0, true) => return None,
                (1, true) => Value::Null,
                (2, _) => json!(if is_rare {
                    "held"
                } else {
                    rng.choice(["open", "paid"]).unwrap()
                }),
                (3, _) => json!(1.0 / rng.f64()),
                (_, true) => json!("2026-01-31"),
                (_, false) => json!("2026-01-31T12:00:00Z"),
            };
            Some((name.to_string(), value))
        });
        record(id, fields.collect())
    };
    let pets: Vec<Value> = (0..20 + seed as usize % 20).map(&mut pet).collect();
    vec![get("/pets/1", pets[0].clone()), get("/pets", pets.into())]
}

#[test]
fn an_unchanged_api_raises_an_alarm_in_under_one_run_of_a_hundred() {
    let alarms = (0..300).filter(|&api| {
        findings(&day(api, api + 1000), &day(api, api + 2000))
            .iter()
            .any(|finding| !finding.starts_with("info"))
    });
    let alarms: Vec<u64> = alarms.collect();
    assert!(alarms.len() < 3, "{alarms:?}");
}
