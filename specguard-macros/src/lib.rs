//! The per-endpoint macro of SpecGuard suites.
