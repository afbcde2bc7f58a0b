//! The user's options for one target: from its images, from the command line, and both merged.

use fwdcheck_core::dialect::{Dialect, Recipient, TargetOptions};
use fwdcheck_core::words::{Word, copy, split_gnu_borrowed, split_spaces};
use fwdcheck_core::{Quirk, Triple};

use crate::backend::options::not_restated;
use crate::wrapper::chain::LinkTarget;
use crate::wrapper::{Image, WrapperError};

fn at_spaces(text: &str) -> Vec<Word<'_>> {
    split_spaces(text).map(Word::from).collect()
}

/// Upstream's way to keep an implied `-options` value whole, which also swallows what follows it.
fn up_to_first_options(text: &str) -> Vec<Word<'_>> {
    let Some((before, rest)) = text.split_once("-options ") else {
        return at_spaces(text);
    };
    let mut tokens = at_spaces(before);
    tokens.extend(["-options", rest.trim()].map(Word::from));
    tokens
}

impl<'a> LinkTarget<'a> {
    /// The image's options first, those of the command line last.
    pub fn user_options(&self) -> Result<TargetOptions<'a>, WrapperError> {
        let mut link_time = self.link_time_options();
        let mut options = self.image_options(&link_time)?;
        if !self.triple.is_spir_aot() && self.quirks.has(Quirk::JitImageOptionsLost) {
            options = TargetOptions::default();
        }
        if !self.quirks.has(Quirk::OptionsArriveTwice) {
            options.compile = not_restated(options.compile, &link_time.compile);
            options.link = not_restated(options.link, &link_time.link);
        }
        if !self.triple.is_spir_aot() && self.quirks.has(Quirk::JitOptionsGainEquals) {
            // The real options are declared without their `=`, so it stays in the value.
            for first in [link_time.compile.first_mut(), link_time.link.first_mut()]
                .into_iter()
                .flatten()
            {
                first.to_mut().insert(0, '=');
            }
        }
        options.compile.append(&mut link_time.compile);
        options.link.append(&mut link_time.link);
        Ok(options)
    }

    fn options(&self, compile: Vec<Word<'a>>, link: Vec<Word<'a>>) -> TargetOptions<'a> {
        TargetOptions { compile, link }.for_backend_of(self.triple)
    }

    fn link_time_options(&self) -> TargetOptions<'a> {
        let image = Recipient {
            triple: self.triple,
            triple_name: &self.images[0].triple,
            arch: Some(self.images[0].arch()),
        };
        let options = Dialect::of(self.quirks).decode(&self.arguments.carried, image, self.quirks);
        options.for_backend_of(self.triple)
    }

    fn decode(&self, image: &'a Image) -> TargetOptions<'a> {
        let drops_link_options =
            self.triple.is_spir_aot() && self.quirks.has(Quirk::ImageLinkOptionsDropped);
        let compile = &*image.compile_options;
        let link = if drops_link_options {
            ""
        } else {
            &*image.link_options
        };
        if self.triple == Triple::Gpu && self.quirks.has(Quirk::ImageOptionsSwallowRest) {
            let text = [compile, link].join(" ");
            let tokens = up_to_first_options(&text);
            return self.options(tokens.iter().map(|it| copy(it)).collect(), Vec::new());
        }
        let split = if self.quirks.has(Quirk::ImageQuotesLost) {
            at_spaces
        } else {
            split_gnu_borrowed
        };
        self.options(split(compile), split(link))
    }

    /// All images go through one backend call, so they have to agree on its options.
    ///
    /// An image has no say if it has no options, or just those of the command line, as one does that
    /// the link step compiled itself: `a.cpp b.o` must link.
    fn image_options(
        &self,
        link_time: &TargetOptions<'a>,
    ) -> Result<TargetOptions<'a>, WrapperError> {
        let is_strict = self.quirks.has(Quirk::ImagesMustBeIdentical);
        let decoded = self.images.iter().map(|it| self.decode(it)).enumerate();
        if self.images.len() == 1 || self.quirks.has(Quirk::FirstImageWins) {
            return Ok(self.decode(self.images[0]));
        }
        let mut with_a_say = decoded.filter(|(_, options)| {
            is_strict || (options != link_time && *options != TargetOptions::default())
        });
        let Some((first, options)) = with_a_say.next() else {
            return Ok(TargetOptions::default());
        };
        match with_a_say.find(|(_, other)| *other != options) {
            None => Ok(options),
            Some((other, _)) => {
                let describe = |index: usize| {
                    let image = self.images[index];
                    format!(
                        "Input[{index}]: compile_options: {}, link_options: {}",
                        image.compile_options, image.link_options
                    )
                };
                Err(WrapperError::ImagesDisagree(
                    [first, other].map(describe).join("\n"),
                ))
            }
        }
    }
}
