//! Writes results and findings for people and for CI.
