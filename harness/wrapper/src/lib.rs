//! A model of clang-linker-wrapper: arguments and images to backend calls.
