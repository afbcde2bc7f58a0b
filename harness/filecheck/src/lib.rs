//! FileCheck, in process.
