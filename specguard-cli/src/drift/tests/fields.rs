//! Presence, types, maps and unions.

use super::*;

/// `x` in every `nth` record only.
fn sometimes(nth: usize) -> impl Fn(usize) -> Value {
    move |n| {
        if n % nth == 0 {
            json!({ "x": true })
        } else {
            json!({})
        }
    }
}

#[test]
fn each_change_of_presence_or_type_has_its_kind() {
    let (always, never) = (sometimes(1), |_| json!({}));
    let half = |other: Value| move |n: usize| json!({ "x": if n.is_multiple_of(2) { json!(true) } else { other.clone() } });
    assert_eq!(between(&always, never), ["breaking field_removed [].x"]);
    assert_eq!(
        between(&always, sometimes(2)),
        ["breaking field_no_longer_required [].x"]
    );
    assert_eq!(between(sometimes(2), never), ["info field_removed [].x"]);
    assert_eq!(between(never, sometimes(2)), ["info field_added [].x"]);
    assert_eq!(
        between(&always, |_| json!({ "x": null })),
        ["breaking field_turned_null [].x"]
    );
    assert_eq!(
        between(&always, half(json!(null))),
        ["warning field_became_nullable [].x"]
    );
    assert_eq!(
        between(&always, |_| json!({ "x": "yes" })),
        ["breaking type_changed [].x"]
    );
    assert_eq!(
        between(&always, half(json!("yes"))),
        ["warning type_widened [].x"]
    );
}

#[test]
fn other_data_is_no_drift() {
    let pets = list(40, sometimes(1));
    assert_eq!(findings(&pets, &list(0, sometimes(1))), NONE);
    assert_eq!(findings(&list(0, sometimes(1)), &pets), NONE);
    assert_eq!(
        between(|_| json!({ "x": 1 }), |_| json!({ "x": 1.5 })),
        NONE
    );
    assert_eq!(
        between(|_| json!({ "x": null }), |_| json!({ "x": { "y": 1 } })),
        NONE
    );
    assert_eq!(
        between(|_| json!({ "x": [{ "y": 1 }] }), |_| json!({ "x": [] })),
        NONE
    );
    assert_eq!(between(sometimes(20), |_| json!({})), NONE);
    assert_eq!(
        between(sometimes(1), |n| if n == 7 {
            json!({})
        } else {
            json!({ "x": true })
        }),
        NONE
    );
}

#[test]
fn one_record_fetched_often_is_thin_evidence_and_still_warns() {
    let fetches = |fields: Value| {
        let fetch = |n| get("/pets/1", record(1, json!({ "views": n, "about": fields })));
        (0..40).map(fetch).collect::<Vec<_>>()
    };
    let before = fetches(json!({ "x": 1 }));
    assert_eq!(
        findings(&before, &fetches(json!({}))),
        ["warning field_removed about.x"]
    );
    assert_eq!(
        findings(&before, &fetches(json!({ "x": null }))),
        ["warning field_became_nullable about.x"]
    );
}

#[test]
fn other_operations_show_a_field_to_be_optional_or_not() {
    let run =
        |listed: Vec<Exchange>, one| [listed, vec![get("/pets/99", record(99, one))]].concat();
    let (with, without) = (json!({ "x": true }), json!({}));
    let mixed = || list(40, sometimes(2));
    let steady = || list(40, sometimes(1));
    let rare = || {
        list(40, |n| {
            if n == 7 {
                json!({})
            } else {
                json!({ "x": true })
            }
        })
    };
    assert_eq!(
        findings(&run(mixed(), with.clone()), &run(mixed(), without.clone())),
        NONE
    );
    assert_eq!(
        findings(&run(steady(), with.clone()), &run(rare(), without.clone())),
        NONE
    );
    assert_eq!(
        findings(
            &run(steady(), with.clone()),
            &run(steady(), without.clone())
        ),
        ["warning field_removed x"]
    );
    let summaries = || list(40, |_| json!({}));
    assert_eq!(
        findings(&run(summaries(), with), &run(summaries(), without)),
        ["warning field_removed x"]
    );
}

#[test]
fn the_description_is_evidence_unless_the_baseline_contradicts_it() {
    let api = described(
        json!({ "required": ["x", "y"], "properties": { "z": { "type": ["integer", "null"] } } }),
    );
    let check = |before, now| {
        findings_in(
            Some(&api),
            Scope::Whole,
            &[get("/pets/1", before)],
            &[get("/pets/1", now)],
        )
    };
    assert_eq!(
        check(json!({ "x": 1, "z": 1 }), json!({ "z": null })),
        ["breaking field_removed x"]
    );

    let sloppy = |last| {
        [get(
            "/pets",
            json!([{ "id": 1, "x": 1, "y": 1 }, { "id": 2, "x": 1 }, last]),
        )]
    };
    assert_eq!(
        findings_in(
            Some(&api),
            Scope::Whole,
            &sloppy(json!({ "id": 3, "x": 1 })),
            &sloppy(json!({ "id": 3 }))
        ),
        NONE
    );
}

#[test]
fn fields_that_we_sent_ourselves_are_no_evidence() {
    let write = exchange("POST /pets", json!({ "x": true }), 204, Value::Null);
    let run = |fields| [list(40, fields), vec![write.clone()]].concat();
    assert_eq!(findings(&run(sometimes(1)), &run(sometimes(2))), NONE);
}

#[test]
fn a_container_that_changes_shape_is_one_finding() {
    let pet = json!({ "id": 1, "name": "Rex", "owner": { "id": 2 } });
    let check = |before, now| findings(&[get("/pets", before)], &[get("/pets", now)]);
    assert_eq!(
        check(json!([pet]), json!({ "items": [pet] })),
        ["breaking type_changed"]
    );
    assert_eq!(
        check(json!({ "a": pet }), json!({ "a": [pet] })),
        ["breaking type_changed a"]
    );
    assert_eq!(
        check(pet.clone(), json!({ "data": pet })),
        ["breaking type_changed"]
    );
}

#[test]
fn maps_have_one_value_shape_and_no_keys() {
    let letters = |n: usize| {
        format!(
            "k{}{}",
            char::from(b'g' + (n % 20) as u8),
            char::from(b'g' + (n / 20) as u8)
        )
    };
    let keys: [&dyn Fn(usize) -> String; 3] = [
        &|n| format!("wh_{:08x}", n * 7919),
        &|n| format!("2026-{:02}-{:02}", n / 28, n % 28),
        &letters,
    ];
    for key in keys {
        let stock =
            |from: usize, value: Value| move |n| json!({ "stock": { key(from + n): value } });
        assert_eq!(between(stock(0, json!(1)), stock(40, json!(2))), NONE);
        assert_eq!(
            between(stock(0, json!(1)), stock(40, json!("2"))),
            ["breaking type_changed [].stock.*"]
        );
        let baseline = Baseline::from_exchanges(&list(40, stock(0, json!(1))), None).unwrap();
        assert!(!stored::to_text(&baseline).contains(&key(3)));
    }
}

#[test]
fn the_description_marks_a_map_but_an_open_object_is_none() {
    let check = |additional: Value| {
        let api = described(json!({ "additionalProperties": additional }));
        findings_in(
            Some(&api),
            Scope::Whole,
            &[get("/pets/1", json!({ "ann": 1 }))],
            &[get("/pets/1", json!({ "bob": 1 }))],
        )
    };
    assert_eq!(check(json!({ "type": "integer" })), NONE);
    assert_eq!(
        check(json!({})),
        ["warning field_removed ann", "info field_added bob"]
    );
}

#[test]
fn each_variant_of_a_union_is_judged_by_itself() {
    let events = |clicks: usize, x: &'static str| {
        move |n| {
            if n < clicks {
                json!({ "type": "click", x: 1 })
            } else {
                json!({ "type": "view", "page": 1 })
            }
        }
    };
    assert_eq!(between(events(20, "x"), events(38, "x")), NONE);
    assert_eq!(
        between(events(20, "x"), events(20, "left")),
        [
            "info field_added []<click>.left",
            "breaking field_removed []<click>.x"
        ]
    );
    assert_eq!(
        between(events(20, "x"), events(0, "x")),
        ["breaking enum_removed []<click>"]
    );
    let mixed =
        |n: usize| json!({ "x": if n.is_multiple_of(2) { json!("a") } else { json!({ "y": 1 }) } });
    assert_eq!(between(mixed, |_| json!({ "x": { "y": 2 } })), NONE);
}
