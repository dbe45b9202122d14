//! A small stateful API to try SpecGuard on.
