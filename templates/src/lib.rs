//! The files that SpecGuard scaffolds, and its HTML report.
