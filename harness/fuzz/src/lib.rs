//! Generates and shrinks SYCL command lines.
