//! Works out which backend call serves which target.
//!
//! A faulty call may name the wrong device or carry another target's options, so no single mark
//! tells. The pairs that resemble each other most are made first.

use std::cmp::Reverse;
use std::collections::HashSet;

use fwdcheck_ocloc::Release;
use fwdcheck_trace::Triple;

use crate::call::Call;
use crate::gpu;
use crate::intent::request::{Channel, Need, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Own,
    /// The target has a call already.
    Extra,
    /// The target has no call of its own, but another target's call builds its devices.
    Shared,
}

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub request: usize,
    pub call: usize,
    pub standing: Standing,
}

/// A request or a call that is in no pair has no counterpart.
pub fn assign(requests: &[Request], calls: &[Call], ocloc: Release) -> Vec<Pair> {
    let mut candidates = Vec::new();
    for (r, request) in requests.iter().enumerate() {
        // Compilers differ in which JIT triple is their default.
        let serves = |call: &Call| match request.listed.place {
            Some(_) => call.triple() == request.triple(),
            None => call.triple().is_jit(),
        };
        candidates.extend(
            (0..calls.len())
                .filter(|&c| serves(&calls[c]))
                .map(|c| (r, c)),
        );
    }
    let rivals = |triple: Triple| {
        requests.iter().filter(|it| it.triple() == triple).count() > 1
            || calls.iter().filter(|it| it.triple() == triple).count() > 1
    };
    if requests.iter().any(|request| rivals(request.triple())) {
        let requested: Vec<_> = requests
            .iter()
            .map(|it| Profile::of_request(it, ocloc))
            .collect();
        let called: Vec<_> = calls.iter().map(|it| Profile::of_call(it, ocloc)).collect();
        candidates.sort_by_cached_key(|&(r, c)| {
            let (devices, differences) = requested[r].likeness(&called[c]);
            let is_unlikely = requests[r].need == Need::Unlikely;
            (is_unlikely, Reverse(devices), differences, requests[r].need)
        });
    }

    let mut pairs = Vec::with_capacity(calls.len());
    let (mut served, mut taken) = (vec![false; requests.len()], vec![false; calls.len()]);
    for standing in [Standing::Own, Standing::Extra, Standing::Shared] {
        for &(request, call) in &candidates {
            let builds_its_devices =
                || match (requests[request].device(), calls[call].devices().last()) {
                    (Some(asked), Some(built)) => gpu::are_same(asked, built, ocloc),
                    _ => false,
                };
            let fits = match standing {
                Standing::Own => !served[request] && !taken[call],
                Standing::Extra => !taken[call],
                Standing::Shared => {
                    !served[request]
                        && requests[request].need == Need::Required
                        && builds_its_devices()
                }
            };
            if fits {
                (served[request], taken[call]) = (true, true);
                pairs.push(Pair {
                    request,
                    call,
                    standing,
                });
            }
        }
    }
    pairs.sort_by_key(|pair| pair.request);
    pairs
}

/// What a request or a call can be recognised by.
struct Profile<'a> {
    /// What may stand in the first `-device`, and what does in the last.
    first: Vec<gpu::Selection<'a>>,
    last: Option<gpu::Selection<'a>>,
    tokens: HashSet<&'a str>,
}

impl<'a> Profile<'a> {
    fn of_request(request: &Request<'a>, ocloc: Release) -> Self {
        let select = |value| gpu::Selection::of(value, ocloc);
        let first = match request.named_gpu() {
            Some(name) => vec![select(name)],
            // A release puts the last `-device` first too, up to its first comma.
            None => (request.device_mentions())
                .flat_map(|(_, value)| [Some(value), value.split_once(',').map(|(cut, _)| cut)])
                .filter_map(|value| value.map(select))
                .collect(),
        };
        let tokens = request.mentions.iter().flat_map(|it| it.option.tokens());
        Self {
            first,
            last: request.device().map(select),
            tokens: tokens.copied().collect(),
        }
    }

    fn of_call(call: &Call<'a>, ocloc: Release) -> Self {
        let select = |value| gpu::Selection::of(value, ocloc);
        let tokens = Channel::ALL.iter().flat_map(|&it| call.tokens(it));
        Self {
            first: call.devices().take(1).map(select).collect(),
            last: call.devices().last().map(select),
            tokens: tokens.copied().collect(),
        }
    }

    /// How well the devices of `call` agree, and in how many tokens it differs.
    fn likeness(&self, call: &Self) -> (u8, usize) {
        let starts_alike = match call.first.first() {
            Some(first) => self.first.contains(first),
            None => self.first.is_empty(),
        };
        let devices = 2 * u8::from(starts_alike) + u8::from(self.last == call.last);
        let common = self.tokens.intersection(&call.tokens).count();
        (devices, self.tokens.len() + call.tokens.len() - 2 * common)
    }
}
