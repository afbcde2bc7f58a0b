//! A model of ocloc's command line.
