//! What holds for every command.

use specguard_tests::{Outcome, Sandbox};

#[test]
fn an_unknown_flag_gives_no_verdict() {
    Sandbox::new().run(&["--nonsense"]).exits(2).says("--help");
}

#[test]
fn each_help_has_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]).exits(0).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(
        commands.contains(&"generate") && help.contains("Example"),
        "{help}"
    );
    for command in commands {
        sandbox
            .run(&[command, "--help"])
            .exits(0)
            .says("Example")
            .says(&format!("  specguard {command}"));
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.write("petstore.yaml", specguard::demo::Demo::DESCRIPTION);
    for args in [
        &["completions", "bash"][..],
        &["--help"],
        &["generate", "petstore.yaml", "--out", "api"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(args);
        let status = command
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(0), "{args:?}");
    }
    assert!(sandbox.path("api/pets.rs").exists());
}

#[test]
fn no_color_and_quiet_are_obeyed() {
    let sandbox = Sandbox::new();
    sandbox.write("petstore.yaml", specguard::demo::Demo::DESCRIPTION);
    let generate = |flag| {
        let mut command = sandbox.command(&[
            "generate",
            "petstore.yaml",
            "--out",
            "api",
            "--dry-run",
            flag,
        ]);
        command.env("CLICOLOR_FORCE", "1");
        command
    };
    Outcome::of(generate("--verbose").env_remove("NO_COLOR"))
        .exits(0)
        .says("\x1b[");
    Outcome::of(&mut generate("--verbose"))
        .exits(0)
        .never_says("\x1b[")
        .says("Nothing was written");
    assert_eq!(Outcome::of(&mut generate("--quiet")).exits(0).stderr, "");
}

#[test]
fn the_schemas_know_the_keys_of_the_settings_files() {
    for (file, key) in [("suite", "known_failures"), ("fleet", "services")] {
        let schema = Sandbox::new().run(&["schema", file]).exits(0).json();
        assert!(
            schema["properties"][key]["description"].is_string()
                && schema["additionalProperties"] == false
        );
    }
}
