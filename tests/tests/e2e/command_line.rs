//! What holds for every command.

use specguard_tests::Sandbox;

#[test]
fn an_unknown_flag_gives_no_verdict() {
    Sandbox::new().run(&["--nonsense"]).exits(2).says("--help");
}
