//! A model of sycl-post-link: targets, tables and modes.
