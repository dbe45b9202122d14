//! The `specguard` command.

fn main() -> std::process::ExitCode {
    specguard::commands::main()
}
