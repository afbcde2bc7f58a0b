//! Judges and compares the device code that binaries hold. It sees no flags, and uses no model of a compiler.

mod baseline;
mod compare;
mod costs;
mod coverage;
mod gpus;
mod inspection;
mod options;

pub use compare::{Compared, NotComparable, compare};
pub use costs::{Cost, Costs, Growth, NewSpills};
pub use coverage::{Coverage, Receiver, Row, Stage};
use fwdcheck_core::program::Program;
use fwdcheck_rules::wanted::WantedDevices;
use fwdcheck_rules::{Detail, Finding, Rule, runs};
pub use inspection::{Inspected, Inspection, Unreadable};

/// What is wrong with one binary, the worst first.
pub fn findings(binary: &Program, wanted: &WantedDevices) -> Vec<Finding> {
    let coverage = Coverage::of(&binary.images);
    let mut findings = wanted.findings(binary);
    for it in runs::misdirected(binary) {
        findings.push(it.finding().of(it.launch.gpu.name));
    }
    findings.extend(gpus::findings(binary, &coverage, &wanted.expected));
    findings.extend(options::findings(&binary.images, &coverage));
    findings.extend(fwdcheck_rules::ignored_options::findings(binary));
    let stops_kernels = |it: &Finding| {
        it.rule == Rule::GpuFails
            || it.rule == Rule::NotRegistered
            || matches!(&it.detail, Detail::Failing(failing) if !failing.is_empty())
    };
    findings.sort_by_key(|it| (!it.is_error(), !stops_kernels(it)));
    findings
}
