//! End-to-end tests of the `specguard` binary, one module a topic.

mod arex;
mod auto;
mod command_line;
mod diff;
mod docs;
mod generate;
mod guard_command;
mod guard_fleet;
mod guard_reports;
mod guard_suite;
mod mcp;
mod model_proposals;
mod model_providers;
mod parity;
mod parity_library;
mod run;
mod traffic;
mod update;
mod update_property;
