//! What every check is given.

use std::cell::OnceCell;

use fwdcheck_core::Trace;
use fwdcheck_ocloc::{Ocloc, Refusal};

use super::stop::Stop;
use crate::call::BackendCall;
use crate::intent::Link;
use crate::intent::request::{Channel, Request};
use crate::tally::{Kind, Reader, Tally};
use crate::{Criteria, Device, Finding, gpu};

/// What holds for a whole scenario.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub trace: &'a Trace,
    pub criteria: Criteria<'a>,
}

/// One target, and the backend call that serves it if there is one.
pub struct Case<'c> {
    pub link: &'c Link<'c>,
    pub request: &'c Request<'c>,
    pub reader: Reader<'c, 'c>,
    pub call: Option<&'c BackendCall<'c>>,
    pub context: Context<'c>,
    /// What ocloc makes of a GPU call.
    pub outcome: Option<&'c Result<Vec<gpu::Build>, Refusal>>,
    /// Of the backend's own arguments.
    pub tally: Tally,
    /// By channel. Only a finding needs them.
    pub stops: [OnceCell<Vec<Stop<'c>>>; 3],
    device: OnceCell<Device>,
}

pub type Findings = Vec<Finding>;

impl<'c> Case<'c> {
    pub fn new(
        link: &'c Link<'c>,
        reader: Reader<'c, 'c>,
        call: Option<&'c BackendCall<'c>>,
        context: Context<'c>,
    ) -> Self {
        let request = reader.request;
        let is_target = |device: &&str| {
            (request.named_gpu())
                .is_some_and(|name| gpu::are_same(name, device, context.criteria.ocloc))
        };
        let target_device = call.and_then(|call| call.devices.iter().copied().find(is_target));
        let args = call.map_or(&[][..], |call| &call.backend);
        Self {
            link,
            request,
            reader,
            call,
            context,
            outcome: call.and_then(|it| it.outcome.as_ref()),
            tally: reader.tally(args, Channel::Backend, target_device),
            stops: Default::default(),
            device: OnceCell::new(),
        }
    }

    /// The device that findings name: a list of several stays as the user wrote it.
    pub fn device(&self) -> Device {
        let named = || gpu::receiver(self.request.triple(), self.request.device(), self.ocloc());
        self.device.get_or_init(named).clone()
    }

    pub fn ocloc(&self) -> &'c Ocloc {
        self.context.criteria.ocloc
    }

    /// Each option of the backend's that `is_wanted`, with its values.
    pub fn arguments(&self, is_wanted: fn(Kind) -> bool) -> impl Iterator<Item = &'c [&'c str]> {
        let args = self.call.map_or(&[][..], |call| &call.backend);
        self.tally.ranges(is_wanted).map(move |range| &args[range])
    }

    pub fn step(&self) -> usize {
        self.link.flags.step
    }
}
