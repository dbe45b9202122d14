//! Language-model providers, which only ever propose.
