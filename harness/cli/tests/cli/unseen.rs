//! Compilers and oclocs that are newer than fwdcheck, or of another kind.

mod community;
mod config;
mod intel_llvm;
mod ocloc;
