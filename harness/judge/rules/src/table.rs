//! What becomes of each option at each target.

use fwdcheck_core::named_enum;
use serde::{Deserialize, Serialize};

use crate::{Device, Finding};

named_enum! {
    /// How an option fares at one backend call.
    Arrival {
        Whole "whole"
        Lost "lost"
        Leaked "leaked"
        Split "split"
        Duplicated "duplicated"
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    pub option: String,
    pub arrival: Arrival,
    /// It follows from a driver flag such as `-g`, or is a default.
    pub implied: bool,
}

/// One requested target, or one backend call that no target asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub step: usize,
    /// The target as the user wrote it.
    pub target: Option<String>,
    pub asked: Vec<Device>,
    pub built: Vec<Device>,
    /// A `wrong-device` finding is about this row.
    pub wrong_device: bool,
    pub options: Vec<Cell>,
    /// Why ocloc builds nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// Errors first.
    pub findings: Vec<Finding>,
    /// Device against options.
    pub table: Vec<Row>,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }
}
