//! Reads a build folder or log and judges each link target.
