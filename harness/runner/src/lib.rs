//! Runs lit-style cases against a toolchain and its snapshots.
