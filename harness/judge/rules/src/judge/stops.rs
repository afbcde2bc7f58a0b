//! The lists of arguments that an option passes through on its way to one backend call.

use fwdcheck_core::words::Word;
use fwdcheck_core::{Tool, Triple};

use super::Case;
use super::stop::Stop;
use crate::Hop;

use crate::intent::request::Channel;
use crate::route::{Image, community_tokens, renamed_carrier, wrapper_tokens};

impl<'c> Case<'c> {
    pub(super) fn stops(&self, channel: Channel) -> &[Stop<'c>] {
        self.stops[channel as usize].get_or_init(|| self.read_stops(channel))
    }

    fn read_stops(&self, channel: Channel) -> Vec<Stop<'c>> {
        let (triple, trace) = (self.request.triple(), self.context.trace);
        let stop = |hop, label, tokens: Vec<Word<'c>>| {
            let tally = match (hop, channel) {
                (Hop::Backend, Channel::Backend) => self.tally.clone(),
                _ => self.reader.tally(
                    &Vec::from_iter(tokens.iter().map(Word::as_ref)),
                    channel,
                    None,
                ),
            };
            Stop {
                hop,
                step: self.step(),
                label,
                argument: None,
                arch: None,
                tokens,
                tally,
                unknown_words: Default::default(),
            }
        };

        let mut stops = Vec::with_capacity(3);
        let hint = match self.call {
            Some(call) => call.devices.first().copied(),
            None => self.request.device(),
        };
        let is_community = self.link.flags.is_community;
        let job_at = |step, tool| trace.jobs_at(step).iter().find(|job| job.tool == tool);
        let has_images = !is_community && channel != Channel::Translator;
        let compiles = self.request.compiled_at.iter().filter(|_| has_images);
        for packager in compiles.filter_map(|&step| job_at(step, Tool::Packager)) {
            let image = Image::find(packager, self.request, hint);
            let tokens = image.map_or(Vec::new(), |it| it.tokens(triple, channel));
            let arch = image.map(Image::arch);
            stops.push(Stop {
                step: packager.step,
                arch,
                ..stop(Hop::Image, "image", tokens)
            });
        }
        let wrapper = job_at(self.step(), Tool::LinkerWrapper);
        if is_community {
            let linker = self
                .call
                .and_then(|call| call.chain.leading.iter().rfind(|it| it.is_sycl_linker()));
            for (hop, label, job) in [
                (Hop::Wrapper, "wrapper", wrapper),
                (Hop::DeviceLink, "clang-sycl-linker", linker),
            ] {
                let tokens = job.map(|job| community_tokens(job, triple));
                stops.extend(tokens.map(|it| stop(hop, label, it)));
            }
        } else if let Some(wrapper) = wrapper {
            let arch = stops.iter().find_map(|it| it.arch.as_deref());
            let arch = arch
                .or(self.request.listed.target.arch())
                .unwrap_or("generic");
            let (argument, tokens) = wrapper_tokens(wrapper, triple, arch, channel);
            let arrived = self.call.filter(|_| argument.is_none());
            let renamed = arrived.and_then(|call| renamed_carrier(wrapper, call.tokens(channel)));
            let (argument, tokens) = renamed.map_or((argument, tokens), |(a, b)| (Some(a), b));

            let stop = stop(Hop::Wrapper, "wrapper", tokens);
            stops.push(Stop { argument, ..stop });
        }
        if let Some(call) = self.call {
            let (hop, label) = match (channel, triple) {
                (Channel::Translator, _) => (Hop::Translator, "llvm-spirv argv"),
                (Channel::ImageLink, _) => (Hop::Backend, "embedded link-opts"),
                (_, Triple::Gpu) => (Hop::Backend, "ocloc argv"),
                (_, Triple::Cpu) => (Hop::Backend, "opencl-aot argv"),
                _ => (Hop::Backend, "embedded options"),
            };
            let tokens = call.tokens(channel).iter().copied().map(Word::from);
            stops.push(stop(hop, label, tokens.collect()));
        }
        stops
    }
}
