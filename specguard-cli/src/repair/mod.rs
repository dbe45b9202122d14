//! The closed loop: run, classify, repair and run again.
