//! Drives cargo and collects what the tests did.
