//! What every check is given.

use std::cell::OnceCell;

use fwdcheck_core::Trace;
use fwdcheck_ocloc::Refusal;

use super::stop::Stop;
use crate::call::BackendCall;
use crate::intent::Link;
use crate::intent::request::{Channel, Request};
use crate::tally::{Reader, Tally};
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
    pub stops: [OnceCell<Vec<Stop>>; 3],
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
        let named = || match self.request.device() {
            Some(value) => {
                gpu::Selection::of(value, self.context.criteria.ocloc).as_one_device(value)
            }
            None => self.request.triple().into(),
        };
        self.device.get_or_init(named).clone()
    }

    pub fn step(&self) -> usize {
        self.link.flags.step
    }
}
