//! `specguard update`, rule by rule, on the pet store.

use serde_json::{Value, json};
use specguard_tests::{Demo, Outcome, Sandbox};

/// A generated suite whose description can be changed.
struct Store {
    sandbox: Sandbox,
    suite: String,
    original: Value,
}

impl Store {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let original =
            specguard::document::parse_any("petstore.yaml", specguard::demo::Demo::DESCRIPTION)
                .unwrap()
                .value;
        sandbox.write("api.json", serde_json::to_string_pretty(&original).unwrap());
        Self {
            suite: sandbox.generate("api.json", &[]),
            sandbox,
            original,
        }
    }

    fn describe(&self, change: impl FnOnce(&mut Value)) {
        let mut description = self.sandbox.read_json("api.json");
        change(&mut description);
        self.sandbox.write(
            "api.json",
            serde_json::to_string_pretty(&description).unwrap(),
        );
    }

    fn add_read(&self, path: &str, tag: &str) {
        self.describe(|api| {
            api["paths"][path] =
                json!({ "get": { "tags": [tag], "responses": { "200": { "description": "" } } } })
        });
    }

    fn set_longest_name(&self, length: u32) {
        self.describe(|api| {
            api["components"]["schemas"]["NewPet"]["properties"]["name"]["maxLength"] =
                length.into()
        });
    }

    fn remove_create(&self) {
        self.describe(|api| {
            _ = api["paths"]["/pets"]
                .as_object_mut()
                .unwrap()
                .remove("post")
        });
    }

    fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.suite)
    }

    fn read(&self, name: &str) -> String {
        self.sandbox.read(&self.file(name))
    }

    /// The first paragraph in `module` of `pets.rs` that holds `text`: one function, with its attributes.
    #[track_caller]
    fn item(&self, module: &str, text: &str) -> String {
        let tests = self.read("pets.rs");
        let inside = tests
            .split(&format!("mod {module} {{"))
            .nth(1)
            .unwrap()
            .split("\n}")
            .next()
            .unwrap();
        inside
            .split("\n\n")
            .find(|item| item.contains(text))
            .unwrap_or_else(|| panic!("no {text} in {inside}"))
            .to_owned()
    }

    /// Rewrites that paragraph, and returns the new text.
    #[track_caller]
    fn edit(&self, module: &str, text: &str, rewrite: impl FnOnce(&str) -> String) -> String {
        let (tests, old) = (self.read("pets.rs"), self.item(module, text));
        let (before, after) = tests.split_at(tests.find(&format!("mod {module} {{")).unwrap());
        let new = rewrite(&old);
        self.sandbox.write(
            &self.file("pets.rs"),
            before.to_owned() + &after.replacen(&old, &new, 1),
        );
        new
    }

    fn update(&self, flags: &[&str]) -> Outcome {
        self.sandbox
            .run(&[&["update", "--suite", &self.suite], flags].concat())
    }

    /// Runs an update that must leave every file as it is.
    #[track_caller]
    fn update_in_vain(&self, flags: &[&str]) -> Outcome {
        let before = self.sandbox.snapshot(&self.suite);
        let outcome = self.update(flags);
        assert!(
            before == self.sandbox.snapshot(&self.suite),
            "files changed\n{outcome}"
        );
        outcome
    }

    /// Compiles the suite with no warning, and lists its tests.
    #[track_caller]
    fn compiles(&self, libtest: &[&str]) -> Outcome {
        let manifest = self.file("Cargo.toml");
        let args = [
            &["test", "--manifest-path", &manifest, "--", "--list"],
            libtest,
        ]
        .concat();
        Outcome::of(&mut self.sandbox.program(env!("CARGO"), &args))
            .exits(0)
            .never_says("warning")
    }

    #[track_caller]
    fn git(&self, args: &[&str]) -> Outcome {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ];
        Outcome::of(&mut self.sandbox.program("git", &[&identity, args].concat()))
    }

    #[track_caller]
    fn commit(&self) {
        self.git(&["add", "--all"]).exits(0);
        self.git(&["commit", "--message", "step"]).exits(0);
    }
}

fn commented(item: &str) -> String {
    item.replacen("{\n", "{\n        // Mine,   and oddly spaced.\n", 1)
}

#[test]
fn layout_and_files_of_ones_own_are_no_edit() {
    let store = Store::new();
    store.update_in_vain(&["--check"]).exits(0);
    let reflowed = store
        .read("pets.rs")
        .replace("    ", "\t")
        .replace('\n', "\r\n");
    store
        .sandbox
        .write(&store.file("pets.rs"), format!("\u{feff}{reflowed}"));
    store
        .sandbox
        .write(&store.file("mine.rs"), "#[test]\nfn mine() {}\n");
    store
        .sandbox
        .edit(&store.file("main.rs"), "mod pets;", "mod mine;\nmod pets;");
    store
        .sandbox
        .edit(&store.file("support.rs"), "{}", "{\n    // Mine.\n}");
    store.update_in_vain(&[]).exits(0).says("up to date");

    store.add_read("/pets/count", "pets");
    store.update(&[]).exits(0);
    let tests = store.read("pets.rs");
    assert!(tests.starts_with('\u{feff}') && tests.contains("/pets/count"));
    assert_eq!(tests.matches('\n').count(), tests.matches("\r\n").count());
    store.compiles(&[]).says("mine::mine");
}

#[test]
fn edits_are_named_then_adopted_and_outlive_changes() {
    let store = Store::new();
    let edited = store.edit("create_pet", "name_too_long", commented);
    let longest = store.item("create_pet", "longest_name");
    let deleted = store.item("create_pet", "#[auth]");
    store.edit("create_pet", "#[auth]", |_| {
        "    #[happy]\n    fn my_own() {\n        valid().send().expect(201);\n    }".to_owned()
    });
    store.set_longest_name(30);
    store.add_read("/openapi.yaml", "meta");
    let refusal = store.update_in_vain(&[]).exits(2).says("--adopt-edits");
    refusal
        .says("edited pets::create_pet::")
        .says("added pets::create_pet::my_own")
        .says("deleted pets::create_pet::");
    store
        .sandbox
        .run(&["run", &store.suite, "--only-changed"])
        .exits(2)
        .says("my_own");
    store
        .update_in_vain(&["--adopt-edits", "--dry-run"])
        .exits(0)
        .says("+mod meta;");
    store.update_in_vain(&["--adopt-edits", "--check"]).exits(1);

    let history = store.read("suite.log.yaml");
    store
        .update(&["--adopt-edits", "--note", "Shorter names"])
        .exits(0)
        .says("review them")
        .says("my_own");
    let tests = store.read("pets.rs");
    assert!(
        tests.contains(&edited) && tests.contains("fn my_own") && !tests.contains(&longest),
        "{tests}"
    );
    assert_ne!(store.item("create_pet", "#[auth]"), deleted);
    let log = store.read("suite.log.yaml");
    let appended = log.strip_prefix(&history).expect("the log only grows");
    for expected in [
        "by: user",
        "by: tool",
        "Shorter names",
        "POST /pets changed",
        "GET /openapi.yaml added",
    ] {
        assert!(appended.contains(expected), "{expected} in {appended}");
    }
    store.compiles(&[]).says("meta::");
    store.update_in_vain(&["--check"]).exits(0);

    store.update(&["--reset", "pets::create_pet"]).exits(0);
    assert!(
        !store.read("pets.rs").contains("// Mine") && store.read("pets.rs").contains("fn my_own")
    );
    assert_eq!(store.item("create_pet", "#[auth]"), deleted);
}

#[test]
fn a_removed_operation_ignores_what_needs_it_until_it_is_back() {
    let store = Store::new();
    store.edit("get_pet", "#[happy]", |test| {
        test.replace("#[happy]", "#[happy]\n    #[ignore = \"my reason\"]")
    });
    store.update(&["--adopt-edits"]).exits(0);
    let mine = "use crate::setup::pet;\n\n#[test]\nfn has_a_pet() {\n    pet();\n}\n";
    store.sandbox.write(&store.file("mine.rs"), mine);
    store
        .sandbox
        .edit(&store.file("main.rs"), "mod pets;", "mod mine;\nmod pets;");
    let before = store.read("pets.rs");
    store.remove_create();
    store
        .update(&[])
        .exits(0)
        .says("breaking")
        .says("mine::has_a_pet");
    assert_eq!(store.read("mine.rs"), mine);
    let mark = "#[ignore = \"specguard: API POST /pets removed\"]";
    assert!(store.item("create_pet", "#[happy]").contains(mark));
    assert!(store.item("delete_pet", "#[happy]").contains(mark));
    assert!(!store.item("list_pets", "#[happy]").contains("#[ignore"));
    store.compiles(&["--ignored"]).says("delete_pet::happy");
    store.update_in_vain(&[]).exits(0);

    store.describe(|api| api.clone_from(&store.original));
    store.update(&[]).exits(0).says("restored");
    assert_eq!(store.read("pets.rs"), before);

    store.remove_create();
    store.update(&["--prune"]).exits(0);
    assert!(
        !store.read("pets.rs").contains("mod create_pet")
            && store.read("pets.rs").contains("my reason")
    );
    store.compiles(&[]);
}

#[test]
fn a_deleted_operation_stays_deleted_when_it_changes_or_moves() {
    let store = Store::new();
    let tests = store.read("pets.rs");
    let start = tests.find("// Add a pet").unwrap();
    let end = start + tests[start..].find("\n}\n").unwrap() + 3;
    store.sandbox.write(
        &store.file("pets.rs"),
        [&tests[..start], &tests[end..]].concat(),
    );
    let edited = store.edit("get_pet", "#[happy]", commented);
    store.update(&["--adopt-edits"]).exits(0);
    store.set_longest_name(30);
    store.describe(|api| {
        api["paths"]["/pets"]["post"]["operationId"] = "addPet".into();
        api["paths"]["/pets/{petId}"]["get"]["tags"] = json!(["reads"]);
    });
    store.update(&[]).exits(0).says("moved reads::get_pet");
    assert!(store.read("reads.rs").contains(&edited));
    store
        .compiles(&[])
        .never_says("add_pet")
        .never_says("create_pet");
}

#[test]
fn a_locked_test_stops_an_update_that_would_change_it() {
    let store = Store::new();
    let lock = |test: &str| test.replacen("    fn ", "    #[locked]\n    fn ", 1);
    store.edit("create_pet", "name_too_long", lock);
    store.edit("get_pet", "#[happy]", lock);
    store.add_read("/openapi.yaml", "meta");
    store.update(&["--adopt-edits"]).exits(0);
    store.compiles(&[]);
    store.set_longest_name(30);
    store
        .update_in_vain(&[])
        .exits(2)
        .says("#[locked]")
        .says("pets::create_pet::")
        .never_says("get_pet");
    store.remove_create();
    store.update_in_vain(&[]).exits(2).says("pets::get_pet::");
}

#[test]
fn only_changed_runs_the_impact_of_updates() {
    let (store, demo) = (Store::new(), Demo::start(&[]));
    let run = |flags: &[&str]| {
        store
            .sandbox
            .run_against(&demo, &[&["run", &store.suite, "--json"], flags].concat())
    };
    run(&["--only-changed"]).exits(2).says("nothing to run");
    store.describe(|api| {
        api["components"]["schemas"]["NewPet"]["required"] = json!(["name", "tag"])
    });
    store.describe(|api| {
        api["components"]["schemas"]["NewPet"]["properties"]["tag"]["default"] = "untagged".into()
    });
    store.update(&[]).exits(0);
    // The pet's setup has changed, and with it the tests that use a pet.
    run(&["--only-changed"])
        .says("pets::create_pet::happy")
        .says("pets::get_pet::happy")
        .never_says("pets::list_pets::boundary");
    store.add_read("/openapi.yaml", "meta");
    store.update(&[]).exits(0);
    run(&["--only-changed"])
        .exits(0)
        .says("meta::")
        .never_says("pets::");
    run(&["--since", "1"])
        .says("meta::")
        .says("pets::get_pet::happy");
    run(&["--since", "9"]).exits(2).says("no update 9");
}

#[test]
fn two_branches_that_both_updated_can_be_merged() {
    let store = Store::new();
    store.git(&["init", "--initial-branch=main"]).exits(0);
    store.commit();
    store.git(&["switch", "--create", "side"]).exits(0);
    store.add_read("/zoo", "zoo");
    let respond = |status: &str| {
        store.describe(|api| {
            api["paths"]["/pets"]["get"]["responses"][status] = json!({ "description": "" })
        })
    };
    respond("403");
    store.set_longest_name(30);
    let edited = store.edit("list_pets", "#[happy]", commented);
    store.update(&["--adopt-edits"]).exits(0);
    store.commit();
    store.git(&["switch", "main"]).exits(0);
    store.add_read("/about", "about");
    respond("503");
    store.update(&[]).exits(0);
    store.commit();

    let log = store.file("suite.log.yaml");
    store.git(&["merge", "side"]).exits(1);
    assert!(store.read("contract.jsonl").contains("<<<<<<<"));
    store
        .update_in_vain(&[])
        .exits(2)
        .says("conflict in update 1")
        .says("--ours");
    for (side, adopted) in [("--theirs", 0), ("--ours", 1)] {
        store.git(&["checkout", side, &log]).exits(0);
        let outcome = store.update(&["--adopt-edits", "--json"]).exits(0).json();
        assert_eq!(
            outcome["adopted"].as_array().unwrap().len(),
            adopted,
            "{outcome:#}"
        );
        store.update_in_vain(&["--check"]).exits(0);
    }
    assert!(store.read("pets.rs").contains(&edited));
    store.compiles(&[]).says("zoo::").says("about::");
}

#[test]
fn a_damaged_log_is_refused_and_can_be_restarted() {
    let store = Store::new();
    store.set_longest_name(30);
    store.update(&["--note", "first"]).exits(0);
    let edited = store.edit("list_pets", "#[happy]", commented);
    store
        .sandbox
        .edit(&store.file("suite.log.yaml"), "note: first", "note: forged");
    store
        .update_in_vain(&["--adopt-edits"])
        .exits(2)
        .says("update 1 was changed")
        .says("version control");
    std::fs::remove_file(store.sandbox.path(&store.file("suite.log.yaml"))).unwrap();
    store
        .update_in_vain(&[])
        .exits(2)
        .says("has no suite.log.yaml");
    store.update(&["--adopt-edits"]).exits(0);
    assert!(store.read("pets.rs").contains(&edited));
    store.update_in_vain(&["--check"]).exits(0);
}

#[test]
fn updates_at_once_take_turns_and_a_killed_one_is_whole_or_nothing() {
    let store = Store::new();
    let start = || {
        let mut command = store.sandbox.command(&[
            "generate",
            "api.json",
            "--out",
            &store.suite,
            "--mode",
            "update",
            "--quiet",
        ]);
        command.stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    store.set_longest_name(30);
    assert!(
        [(); 4]
            .map(|()| start())
            .iter_mut()
            .all(|child| child.wait().unwrap().success())
    );
    assert_eq!(store.read("suite.log.yaml").matches("by: tool").count(), 1);

    let stage = store.sandbox.path(&store.file(".specguard-staged"));
    for round in 0..8 {
        store.set_longest_name(31 + round);
        store.add_read(&format!("/new{round}"), &format!("new{round}"));
        let (tests, mut child) = (store.read("pets.rs"), start());
        while !stage.exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        std::thread::sleep(std::time::Duration::from_micros(u64::from(round) * 150));
        child.kill().unwrap();
        child.wait().unwrap();
        // Half an update would show as hand edits or as a damaged log, and exit with 2.
        let is_old = store.update(&["--check"]).code == Some(1);
        assert_eq!(
            store.read("main.rs").contains(&format!("mod new{round};")),
            !is_old
        );
        assert_eq!(store.read("pets.rs") == tests, is_old);
        store.update(&[]).exits(0);
    }
}
