//! Exchanges to shapes, and shapes to findings.
