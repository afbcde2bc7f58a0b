//! A real ocloc.
