//! A model of the DPC++ driver: flags to jobs.
