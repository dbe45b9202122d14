//! Replays a corpus against two targets and reports where they differ.
