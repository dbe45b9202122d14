//! Enums, formats and ranges.

use super::*;

fn cycle(name: &'static str, values: &'static [&str]) -> impl Fn(usize) -> Value {
    move |n| json!({ name: values[n % values.len()] })
}

#[test]
fn enums_gain_and_lose_values() {
    for name in ["status", "carrier"] {
        let two = cycle(name, &["open", "paid"]);
        assert_eq!(
            between(&two, cycle(name, &["open", "paid", "held"])),
            [format!("warning enum_added [].{name}")]
        );
        assert_eq!(
            between(&two, cycle(name, &["open"])),
            [format!("breaking enum_removed [].{name}")]
        );
        assert_eq!(
            findings(&list(19, &two), &list(40, cycle(name, &["held"]))),
            NONE
        );
        assert_eq!(
            between(&two, |n| if n == 7 {
                json!({ name: "held" })
            } else {
                two(n)
            }),
            NONE
        );
    }
    assert_eq!(
        between(
            cycle("assignee", &["ann", "bob"]),
            cycle("assignee", &["eve"])
        ),
        NONE
    );
}

#[test]
fn a_constant_is_an_enum_only_if_it_names_a_category() {
    let check = |name| between(cycle(name, &["west"]), cycle(name, &["east"]));
    assert_eq!(check("cluster"), NONE);
    assert_eq!(
        check("mode"),
        [
            "warning enum_added [].mode",
            "breaking enum_removed [].mode"
        ]
    );
}

#[test]
fn one_record_is_judged_by_the_enum_of_its_pool() {
    let run = |status| {
        [
            list(40, cycle("status", &["open", "paid"])),
            vec![get("/pets/99", record(99, json!({ "status": status })))],
        ]
        .concat()
    };
    assert_eq!(findings(&run("open"), &run("paid")), NONE);
    assert_eq!(
        findings(&run("open"), &run("OPEN")),
        ["warning enum_added status"]
    );
}

#[test]
fn values_that_we_sent_or_filtered_by_make_no_enum() {
    let run = |status: &'static [&str]| {
        let mut run = list(40, cycle("status", status));
        run[0].request.url += &format!("?status={}", status[0]);
        run
    };
    assert_eq!(
        findings(&run(&["open"]), &list(40, cycle("status", &["paid"]))),
        NONE
    );
    let write = || {
        vec![exchange(
            "POST /pets",
            json!({ "status": "open" }),
            204,
            Value::Null,
        )]
    };
    let run = |status| [list(40, cycle("status", status)), write()].concat();
    assert_eq!(findings(&run(&["open"]), &run(&["paid"])), NONE);
}

#[test]
fn a_described_enum_needs_no_other_evidence() {
    let api = described(json!({ "properties": { "status": { "enum": ["open", "paid"] } } }));
    let run = |status| [get("/pets/1", json!({ "status": status }))];
    assert_eq!(
        findings_in(Some(&api), Scope::Whole, &run("open"), &run("paid")),
        NONE
    );
    assert_eq!(
        findings_in(Some(&api), Scope::Whole, &run("open"), &run("held")),
        ["warning enum_added status"]
    );
}

#[test]
fn strings_keep_their_format() {
    let moment = cycle("at", &["2026-01-31T12:00:00Z"]);
    assert_eq!(
        between(&moment, cycle("at", &["2027-05-01T01:02:03.4+02:00", ""])),
        NONE
    );
    assert_eq!(
        between(&moment, cycle("at", &["2026/01/31"])),
        ["breaking format_changed [].at"]
    );
    assert_eq!(
        findings(
            &list(1, &moment),
            &list(1, cycle("at", &["2026-01-31T12:00:00"]))
        ),
        ["breaking format_changed [].at"]
    );
    assert_eq!(
        findings(
            &list(2, cycle("note", &["https://a.test"])),
            &list(2, cycle("note", &["hello"]))
        ),
        NONE
    );
}

#[test]
fn numbers_in_another_unit_are_found_and_growth_is_not() {
    type Numbers = fn(f64) -> f64;
    let cases: [(&str, usize, Numbers, Numbers, bool); 13] = [
        ("price", 40, |n| 4.25 + n, |n| 425.0 + n * 100.0, true),
        ("price", 1, |_| 19.99, |_| 1999.0, true),
        ("price", 40, |n| 425.0 + n * 7.0, |n| 4.25 + n * 0.07, true),
        ("at", 1, |_| 1.8e9, |_| 1_800_000_000_123.0, true),
        ("expires_in", 1, |_| 3600.0, |_| 3_600_000.0, true),
        (
            "duration",
            40,
            |n| 30.0 + n * 7.0,
            |n| 30_123.0 + n * 7001.0,
            true,
        ),
        ("price", 40, |n| 4.25 + n, |n| 9.5 + n * 3.0, false),
        (
            "price",
            40,
            |n| 4.25 + n,
            |n| if n == 7.0 { 99_999.0 } else { 4.25 + n },
            false,
        ),
        ("at", 40, |n| 1.8e9 + n, |n| 2.2e9 + n, false),
        ("processed", 40, |n| 1.0 + n, |n| 50_001.0 + n, false),
        ("processed", 40, |n| 50_001.0 + n, |n| 1.0 + n, false),
        ("processed", 1, |_| 3.0, |_| 4711.0, false),
        (
            "view_count",
            40,
            |n| 1.0 + n,
            |n| 1000.0 + n * 1000.0,
            false,
        ),
    ];
    for (position, (name, size, before, now, is_found)) in cases.into_iter().enumerate() {
        let run = |number: Numbers| list(size, |n| json!({ name: number(n as f64) }));
        let expected =
            Vec::from_iter(is_found.then(|| format!("warning value_out_of_range [].{name}")));
        assert_eq!(
            findings(&run(before), &run(now)),
            expected,
            "case {position}"
        );
    }
}

#[test]
fn a_counter_that_is_round_by_chance_is_no_new_unit() {
    let run = |from: usize| {
        [
            list(40, |n| json!({ "processed": from + n })),
            vec![get("/pets/0", record(0, json!({ "processed": from })))],
        ]
        .concat()
    };
    assert_eq!(findings(&run(1), &run(50_000)), NONE);
}

#[test]
fn a_baseline_holds_no_token_personal_value_or_key() {
    let secrets = [
        "sk_live_abcdef",
        "ann@example.test",
        "Ann Lee",
        "annlee",
        "diabetic",
        "87513",
        "+4915112345",
    ];
    let person = |_| {
        json!({
            "api_key": secrets[0], "contact": secrets[1], "name": secrets[2], "owner": secrets[3], "flag": secrets[4],
            "salary": 87513, "by_mail": { secrets[1]: 1 }, "by_phone": { secrets[6]: 1 }, "status": "active",
        })
    };
    let run = [
        list(40, person),
        vec![get("/users/annlee", json!({ "login": "annlee" }))],
    ]
    .concat();
    let baseline = stored::to_text(&Baseline::from_exchanges(&run, None).unwrap());
    let shard = serde_json::to_string(&shapes(&run, None)).unwrap();
    for text in [baseline, shard] {
        assert!(text.contains("active"));
        for secret in secrets {
            assert!(!text.contains(secret), "{secret} is in {text}");
        }
    }
}
