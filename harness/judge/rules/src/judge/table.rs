//! The table of device against options.

use foldhash::{HashMap, HashSet};
use fwdcheck_core::Triple;
use fwdcheck_ocloc::Refusal;

use super::Case;
use crate::intent::request::Channel;
use crate::{Arrival, Cell, Finding, Row, Rule, gpu};

impl Case<'_> {
    /// `found` are the findings on this case.
    pub(super) fn row(&self, found: &[Finding]) -> Row {
        let devices = |value: Option<&str>| match value {
            Some(value) => gpu::devices(value, self.ocloc()),
            None if self.request.triple() == Triple::Gpu => Vec::new(),
            None => vec![self.device()],
        };
        Row {
            step: self.step(),
            target: Some(self.request.listed.spelling.to_owned()),
            asked: devices(self.request.device()),
            built: match (&self.outcome, self.call) {
                (Some(Ok(builds)), _) => builds.iter().map(|build| build.ip.into()).collect(),
                (None, Some(_)) => devices(None),
                // No job stands for the backends of NVIDIA and AMD.
                (None, None) if !self.request.triple().is_spir() => devices(None),
                _ => Vec::new(),
            },
            wrong_device: found.iter().any(|it| it.rule == Rule::WrongDevice),
            options: self.cells(found),
            refusal: self
                .outcome
                .and_then(|it| it.as_ref().err().map(Refusal::to_string)),
        }
    }

    fn cells(&self, found: &[Finding]) -> Vec<Cell> {
        let mut fates = HashMap::default();
        let mut leaked = Vec::new();
        for finding in found {
            let Some(option) = finding.option.as_deref() else {
                continue;
            };
            let mut devices = self.request.device_mentions();
            let arrival = match finding.rule {
                Rule::Leaked => Arrival::Leaked,
                Rule::WrongDevice if devices.all(|(it, _)| it.option.to_string() != option) => {
                    Arrival::Leaked
                }
                Rule::Split => Arrival::Split,
                Rule::Duplicated => Arrival::Duplicated,
                Rule::Lost => Arrival::Lost,
                Rule::Spelling | Rule::DeviceDisagreement if finding.is_error() => Arrival::Lost,
                _ => continue,
            };
            fates.entry(option).or_insert(arrival);
            leaked.extend((arrival == Arrival::Leaked).then(|| (option.to_owned(), false)));
        }
        let is_split = |option: &str| {
            let mut fates = fates
                .iter()
                .filter(|(_, arrival)| **arrival == Arrival::Split);
            fates.any(|(whole, _)| whole.contains(option.split(' ').next().unwrap_or(option)))
        };
        let mentions = self.request.mentions.iter().filter(|mention| {
            let has_arrived =
                mention.channel == Channel::Backend && self.tally.sightings[mention.id].count > 0;
            mention.required || has_arrived
        });
        let mut seen = HashSet::default();
        (mentions.map(|mention| (mention.option.to_string(), false)))
            .chain(self.implied_options().into_iter().map(|it| (it, true)))
            .chain(leaked)
            .filter(|(option, _)| !option.is_empty() && seen.insert(option.clone()))
            .map(|(option, implied)| Cell {
                arrival: match fates.get(option.as_str()) {
                    Some(arrival) => *arrival,
                    None if self.call.is_none() && self.request.triple().is_spir() => Arrival::Lost,
                    None if implied && is_split(&option) => Arrival::Split,
                    None => Arrival::Whole,
                },
                option,
                implied,
            })
            .collect()
    }

    fn implied_options(&self) -> Vec<String> {
        let triple = self.request.triple();
        let switches = self.request.switches.iter();
        let mut options: Vec<_> = switches.map(|it| it.words(triple).join(" ")).collect();
        let gpus = self.request.device().map(|it| gpu::named(it, self.ocloc()));
        let builds_pvc = gpus.is_some_and(|it| it.iter().any(|ip| ip.is_pvc()));
        match self.request.register_modes.last() {
            _ if !builds_pvc && !triple.is_jit() => {}
            Some(Some(mode)) => options.push(mode.flag.to_owned()),
            _ => options.extend(self.register_options(None).into_iter().map(str::to_owned)),
        }
        options
    }
}
