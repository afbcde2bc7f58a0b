//! `wrong-image`: is each GPU that the flags name handed its own code?

use fwdcheck_core::program::Program;

use super::Context;
use crate::intent::Link;
use crate::intent::request::Request;
use crate::runs::{self, Misdirected};
use crate::{Detail, Finding, Hop, Waypoint, gpu};

pub fn judge(program: &Program, links: &[Link], context: Context) -> Vec<Finding> {
    let finish = |found: Misdirected| {
        let is_its = |ip| found.launch.gpu.is_chip(ip);
        let names_it = |request: &&Request| {
            let gpus = request
                .device()
                .map(|it| gpu::named(it, context.criteria.ocloc));
            gpus.into_iter().flatten().any(is_its)
        };
        let mut requests = links.iter().rev().flat_map(|it| &it.requests);
        let listed = requests.find(names_it).map(|it| it.listed);
        let handed = found.launch.image.iter().flat_map(|it| &it.builds);
        let is_other_stepping = handed.filter_map(|it| it.ip).any(is_its);
        let is_overridden = links
            .last()
            .is_some_and(|last| listed.is_some() && !last.requests.iter().any(|it| names_it(&it)));
        let detail = if is_other_stepping || is_overridden {
            Detail::ContraryFlags
        } else {
            Detail::None
        };
        // An image without a `compile_target` matches every GPU, and sycl-post-link writes that for its target.
        let is_unmarked = found
            .launch
            .image
            .is_some_and(|it| it.arch.is_none() && !std::ptr::eq(it, found.own));
        let hop = if is_unmarked {
            Hop::PostLink
        } else {
            Hop::Runtime
        };
        let mut way = Vec::new();
        if context.criteria.explain {
            let mut pass =
                |at, label, text: &str| way.push(Waypoint::new(at, label, text).bad_if(at == hop));
            if let Some(listed) = listed {
                pass(Hop::Flag, "target", listed.spelling);
            }
            if is_unmarked {
                let none = "(none, so the image has no compile_target, and matches every GPU)";
                pass(Hop::PostLink, "post-link targets", none);
            }
            let image = runs::image_in_words(found.launch.image);
            pass(Hop::Runtime, "SYCL run time", &format!("chooses {image}"));
            pass(Hop::GpuDriver, "GPU driver", &runs::fate(&found.launch));
        }
        found
            .finding()
            .with(detail)
            .at_hop(hop, way)
            .at(listed.and_then(|it| it.place))
    };
    runs::misdirected(program).into_iter().map(finish).collect()
}
