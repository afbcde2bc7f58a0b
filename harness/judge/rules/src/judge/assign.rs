//! Works out which backend call serves which target.
//!
//! A faulty call may name the wrong device or carry another target's options, so no single mark
//! tells. The pairs that resemble each other most are made first.

use std::cmp::Reverse;

use foldhash::HashMap;
use fwdcheck_core::Triple;
use fwdcheck_ocloc::Ocloc;

use crate::call::BackendCall;
use crate::gpu;
use crate::intent::request::{Channel, Need, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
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
    pub pairing: Pairing,
}

/// A request or a call that is in no pair has no counterpart.
pub fn assign(requests: &[Request], calls: &[&BackendCall], ocloc: &Ocloc) -> Vec<Pair> {
    let mut candidates = Vec::with_capacity(requests.len() * calls.len().min(4));
    for (r, request) in requests.iter().enumerate() {
        // Compilers differ in which JIT triple is their default.
        let serves = |call: &BackendCall| match request.listed.place {
            Some(_) => call.triple() == request.triple(),
            None => call.triple().is_jit(),
        };
        candidates.extend(
            (0..calls.len())
                .filter(|&c| serves(calls[c]))
                .map(|c| (r, c)),
        );
    }
    let rivals = |triple: Triple| {
        requests.iter().filter(|it| it.triple() == triple).count() > 1
            || calls.iter().filter(|it| it.triple() == triple).count() > 1
    };
    if requests.iter().any(|request| rivals(request.triple())) {
        if let Some(pairs) = evident(&candidates, requests, calls) {
            return pairs;
        }
        let requested: Vec<_> = requests
            .iter()
            .map(|it| Profile::of_request(it, ocloc))
            .collect();
        let called: Vec<_> = calls.iter().map(|it| Profile::of_call(it, ocloc)).collect();
        candidates.sort_by_cached_key(|&(r, c)| {
            let is_unlikely = requests[r].need == Need::Unlikely;
            (
                is_unlikely,
                requested[r].distance(&called[c]),
                requests[r].need,
            )
        });
    }

    let mut pairs = Vec::with_capacity(calls.len());
    let (mut served, mut taken) = (vec![false; requests.len()], vec![false; calls.len()]);
    for pairing in [Pairing::Own, Pairing::Extra, Pairing::Shared] {
        for &(request, call) in &candidates {
            let builds_its_devices = || match (requests[request].device(), calls[call].device()) {
                (Some(asked), Some(built)) => gpu::are_same(asked, built, ocloc),
                _ => false,
            };
            let fits = match pairing {
                Pairing::Own => !served[request] && !taken[call],
                Pairing::Extra => !taken[call],
                Pairing::Shared => {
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
                    pairing,
                });
            }
        }
    }
    pairs.sort_by_key(|pair| pair.request);
    pairs
}

/// The usual case: each call names one target's device as it was typed, and no other.
fn evident(
    candidates: &[(usize, usize)],
    requests: &[Request],
    calls: &[&BackendCall],
) -> Option<Vec<Pair>> {
    let mut pairs = Vec::<Pair>::with_capacity(calls.len());
    for &(request, call) in candidates {
        let (asked, built) = (requests[request].device(), calls[call]);
        if built.device() == asked {
            let is_clear = requests[request].need == Need::Required
                && requests[request]
                    .device_mentions()
                    .all(|(it, value)| it.required && Some(value) == asked)
                && built.devices.iter().all(|it| Some(*it) == asked)
                && pairs
                    .iter()
                    .all(|it| it.request != request && it.call != call);
            is_clear.then(|| {
                pairs.push(Pair {
                    request,
                    call,
                    pairing: Pairing::Own,
                })
            })?;
        }
    }
    (pairs.len() == requests.len() && pairs.len() == calls.len()).then_some(pairs)
}

/// What a request or a call can be recognised by.
struct Profile<'a> {
    /// What may stand in the first `-device`, and what does in the last.
    first: Vec<gpu::Selection<'a>>,
    last: Option<gpu::Selection<'a>>,
    /// The last `-device` as text, which tells two spellings of the same devices apart.
    spelling: Option<&'a str>,
    /// Sorted.
    words: Vec<&'a str>,
}

fn sorted_words<'a>(tokens: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut words: Vec<_> = tokens.flat_map(str::split_ascii_whitespace).collect();
    words.sort_unstable();
    words
}

impl<'a> Profile<'a> {
    fn of_request(request: &Request<'a>, ocloc: &Ocloc) -> Self {
        let select = |value| gpu::selection(value, ocloc);
        let binding = request.device_mentions().filter(|(it, _)| it.required);
        let first: Vec<_> = match request.named_gpu() {
            Some(name) => vec![select(name)],
            // A release puts the last `-device` first too, up to its first comma.
            None => binding
                .flat_map(|(_, value)| [value.split_once(',').map(|(cut, _)| cut), Some(value)])
                .filter_map(|value| value.map(select))
                .collect(),
        };
        // Each option as often as the step that gives it most often.
        let (mut given, mut most) = (HashMap::default(), HashMap::default());
        let due = request
            .mentions
            .iter()
            .filter(|it| it.required)
            .filter(|it| {
                let in_step = given.entry((it.id, it.given.place.step)).or_insert(0);
                *in_step += 1;
                let so_far = most.entry(it.id).or_insert(0);
                let is_one_more = *in_step > *so_far;
                *so_far += usize::from(is_one_more);
                is_one_more
            });
        let due = due.filter(|it| it.option.device().is_none() || request.triple() != Triple::Gpu);
        Self {
            last: first.last().cloned(),
            spelling: request.device().filter(|_| !first.is_empty()),
            first,
            words: sorted_words(due.flat_map(|it| it.option.tokens()).copied()),
        }
    }

    fn of_call(call: &BackendCall<'a>, ocloc: &Ocloc) -> Self {
        let mut devices = call
            .devices
            .iter()
            .copied()
            .map(|value| gpu::selection(value, ocloc));
        let first = devices.next();
        let others = [Channel::ImageLink, Channel::Translator].map(|it| call.tokens(it));
        let options =
            gpu::options(&call.backend).filter(|it| it[0] != "-device" || first.is_none());
        Self {
            words: sorted_words(options.chain(others).flatten().copied()),
            last: devices.last().or_else(|| first.clone()),
            spelling: call.device(),
            first: Vec::from_iter(first),
        }
    }

    /// How far `call` is from this request: by its devices, then by the words that it lacks. Among
    /// equals the longest request and the longest call go first, as the shorter would fit them too.
    fn distance(&self, call: &Self) -> impl Ord + use<> {
        let starts_alike = match call.first.first() {
            Some(first) => self.first.contains(first),
            None => self.first.is_empty(),
        };
        let mut arrived = call.words.iter().peekable();
        let is_missing = |word: &&&str| {
            while arrived.next_if(|other| other < word).is_some() {}
            arrived.next_if_eq(word).is_none()
        };
        let missing = self.words.iter().filter(is_missing).count();
        let lengths = Reverse((self.words.len(), call.words.len()));
        let devices = [
            !starts_alike,
            self.last != call.last,
            self.spelling != call.spelling,
        ];
        (devices, missing, lengths)
    }
}
