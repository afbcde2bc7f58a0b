//! Judges a trace by the intent of its flags.
