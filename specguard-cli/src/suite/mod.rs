//! A suite on disk: its settings, its log, and updating it.

pub mod settings;
