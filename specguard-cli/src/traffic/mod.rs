//! Reads recorded traffic into exchanges.
