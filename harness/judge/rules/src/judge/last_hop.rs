//! `wrong-image`: is each GPU that the flags name handed its own code?

use fwdcheck_core::program::Program;

use super::Context;
use crate::intent::Link;
use crate::intent::request::Request;
use crate::runs::{self, Misdirected};
use crate::{Detail, Finding, Hop, Waypoint, gpu};

pub fn judge(program: &Program, links: &[Link], context: Context) -> Vec<Finding> {
    let finish = |found: Misdirected| {
        let names_it = |request: &&Request| {
            request.device().is_some_and(|value| {
                gpu::Selection::of(value, context.criteria.ocloc)
                    .gpus()
                    .iter()
                    .any(|ip| found.launch.gpu.is_chip(*ip))
            })
        };
        let listed = links
            .iter()
            .rev()
            .flat_map(|it| &it.requests)
            .find(names_it)
            .map(|it| it.listed);
        let chip = found.launch.gpu.ip.with_revision(0);
        let handed = found.launch.image.iter().flat_map(|it| &it.builds);
        let is_other_stepping = handed
            .filter_map(|it| it.ip)
            .any(|it| it.with_revision(0) == chip);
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
            way.extend(listed.map(|it| Waypoint::new(Hop::Flag, "target", it.spelling)));
            way.extend(is_unmarked.then(|| {
                Waypoint::new(
                    Hop::PostLink,
                    "post-link targets",
                    "(none, so the image has no compile_target, and matches every GPU)",
                )
            }));
            way.push(Waypoint::new(
                Hop::Runtime,
                "SYCL run time",
                format!("chooses {}", runs::image_in_words(found.launch.image)),
            ));
            way.push(Waypoint::new(
                Hop::GpuDriver,
                "GPU driver",
                runs::fate(&found.launch),
            ));
            way.iter_mut().for_each(|it| it.first_bad = it.hop == hop);
        }
        found
            .finding()
            .with(detail)
            .at_hop(hop, way)
            .at(listed.and_then(|it| it.place))
    };
    runs::misdirected(program).into_iter().map(finish).collect()
}
