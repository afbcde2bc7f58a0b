use fwdcheck_rules::{Rule, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{check, compare, scenario, trace};

/// Words that look like options, values and damaged options, in any order.
fn words() -> impl Strategy<Value = String> {
    let word = "-device|-options|-device_options|-revision_id|-q|-g|-cl-opt-disable|pvc|dg1,pvc\
        |-DA|-DA=1|-DA=1,2|'-DA -g'|' '|,|=-DA|é";
    prop::collection::vec(word, 0..6).prop_map(|words| words.join(" "))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_arrives_as_written_is_never_damaged(options in words()) {
        let flags = format!("-fsycl-targets=spir64_gen -g -Xs \"{options}\" a.cpp");
        let jobs = format!("ocloc -options -g {options}");
        let report = check(&scenario(&flags), &trace(&jobs));
        let damage = [Rule::Leaked, Rule::Split, Rule::Duplicated, Rule::WrongDevice, Rule::Rejected];
        prop_assert!(report.findings.iter().all(|it| !damage.contains(&it.rule)), "{report:#?}");
    }

    #[test]
    fn any_trace_is_judged_and_equals_itself([own, other, image, wrapper, call] in [(); 5].map(|()| words())) {
        let flags = format!(
            "NEW -fsycl-targets=intel_gpu_dg1,spir64_gen,spir64 -O0 -g -Xs \"{own}\" -Xb=spir64_gen \"{other}\" a.cpp"
        );
        let trace = trace(&format!(
            "packager \"--image=triple=GEN,arch=dg1,compile-opts={image}\"; linker-wrapper \"--gpu-tool-arg={wrapper}\"; \
             ocloc -device dg1 {call}; ocloc {image} {wrapper}; jit-image \"-compile-opts={call}\" -target=spir64"
        ));
        for finding in check(&scenario(&flags), &trace).findings {
            prop_assert_eq!(finding.way.iter().filter(|it| it.first_bad).count(), 1, "{:#?}", finding);
            for waypoint in finding.way {
                prop_assert!(waypoint.focus.is_none_or(|focus| waypoint.text.get(focus).is_some()));
            }
        }
        let verdict = compare(&trace, &trace).verdict;
        prop_assert!(matches!(verdict, Verdict::Same | Verdict::BothFail));
    }
}
