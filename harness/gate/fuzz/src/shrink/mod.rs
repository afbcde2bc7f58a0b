//! Making a failing scenario small: proptest's shrinking, and a greedy pass over flags and words.

mod passes;

use std::collections::HashSet;

use fwdcheck_core::{Scenario, Step};
use proptest::strategy::ValueTree;

/// Shrinks `tree`, whose value fails, for at most `budget` calls of `fails`.
pub(crate) fn shrink_tree<T: ValueTree<Value: PartialEq>, E>(
    mut tree: T,
    budget: usize,
    mut fails: impl FnMut(&T::Value) -> Result<bool, E>,
) -> Result<T::Value, E> {
    let mut smallest = tree.current();
    let mut passed = None;
    let mut calls = 0;
    let mut moved = tree.simplify();
    while moved && calls < budget {
        // Most steps move an integer within one choice's share, and change nothing.
        let value = tree.current();
        let still_fails = value == smallest
            || (passed.as_ref() != Some(&value) && {
                calls += 1;
                fails(&value)?
            });
        moved = if still_fails {
            smallest = value;
            tree.simplify()
        } else {
            passed = Some(value);
            tree.complicate() || tree.simplify()
        };
    }
    Ok(smallest)
}

/// Drops steps, targets, flags and words for as long as `fails` holds, in at most `budget` calls.
///
/// It works on the text, so it also serves scenarios that no strategy made.
pub(crate) fn shrink_scenario<E>(
    scenario: &Scenario,
    budget: usize,
    fails: impl FnMut(&Scenario) -> Result<bool, E>,
) -> Result<Scenario, E> {
    const PASSES: &[Pass] = &[
        passes::fewer_steps,
        passes::fewer_targets,
        passes::fewer_flags,
        passes::fewer_flags_in_one_step,
        passes::fewer_words,
        passes::plainer_words,
        passes::renumbered_marks,
    ];
    shrink_greedily(PASSES, scenario, budget, fails)
}

/// The same for one step that is no compiler's: it drops arguments, and items of lists.
pub(crate) fn shrink_words<E>(
    call: &Scenario,
    budget: usize,
    fails: impl FnMut(&Scenario) -> Result<bool, E>,
) -> Result<Scenario, E> {
    shrink_greedily(&[passes::fewer_arguments], call, budget, fails)
}

/// Gives smaller steps to try, the boldest first.
type Pass = fn(&[Step]) -> Vec<Vec<Step>>;

fn shrink_greedily<E>(
    passes: &[Pass],
    scenario: &Scenario,
    budget: usize,
    mut fails: impl FnMut(&Scenario) -> Result<bool, E>,
) -> Result<Scenario, E> {
    let mut smallest = scenario.clone();
    let mut tried = HashSet::from([scenario.steps.clone()]);
    loop {
        let mut has_shrunk = false;
        for pass in passes {
            let mut next = 0;
            let mut candidates = pass(&smallest.steps);
            while let Some(steps) = candidates.get_mut(next).map(std::mem::take) {
                if tried.len() > budget {
                    return Ok(smallest);
                }
                let candidate = Scenario::new(&scenario.id, steps);
                if tried.insert(candidate.steps.clone()) && fails(&candidate)? {
                    (smallest, has_shrunk) = (candidate, true);
                    candidates = pass(&smallest.steps);
                } else {
                    next += 1;
                }
            }
        }
        if !has_shrunk {
            return Ok(smallest);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use fwdcheck_core::words;
    use rstest::rstest;

    use super::*;

    fn scenario(line: &str) -> Scenario {
        Scenario::new("", line.split(" && ").map(words::split_gnu))
    }

    #[rstest]
    #[case::to_one_step(
        "-fsycl -g -c b.cpp -o b.o && ar rcs libb.a b.o && -fsycl -O0 -g a.cpp libb.a",
        &["-O0"],
        "-fsycl -O0 a.cpp"
    )]
    #[case::inside_a_value(
        r#"-fsycl -Xs "-device dg2,0x0BD5  -internal_options '-DM7 -DM8=1,2' -q" a.cpp"#,
        &["=1,2"],
        "-fsycl -Xs '-options -DM1=1,2' a.cpp"
    )]
    #[case::a_target_with_its_flags(
        "-fsycl -fsycl-targets=spir64,intel_gpu_rkl -Xsycl-target-linker=spir64 -DM1 \
         -Xsycl-target-linker=intel_gpu_rkl -DM5=x a.cpp",
        &["-fsycl-targets", "=x"],
        "-fsycl -fsycl-targets=intel_gpu_pvc -Xsycl-target-backend=intel_gpu_pvc -DM1=x a.cpp"
    )]
    #[case::a_flag_at_one_step(
        "-fsycl -g -c a.cpp -o a.o && -fsycl -g -c b.cpp -o b.o && -fsycl -g a.o b.o",
        &["-g a.o"],
        "-fsycl -c a.cpp -o a.o && -fsycl -g a.o"
    )]
    #[case::what_a_real_compiler_needs(
        "-fsycl -fsycl-targets=nvidia_gpu_sm_80 -nogpulib -g a.cpp",
        &["sm_80"],
        "-fsycl -fsycl-targets=nvidia_gpu_sm_80 -nogpulib a.cpp"
    )]
    fn keeps_only_what_the_failure_needs(
        #[case] line: &str,
        #[case] needed: &[&str],
        #[case] expected: &str,
    ) {
        let shrunk = shrink_scenario(&scenario(line), 1000, |smaller| {
            let text = smaller.shell_line("icpx");
            Ok::<_, Infallible>(needed.iter().all(|part| text.contains(part)))
        });
        assert_eq!(shrunk, Ok(scenario(expected)));
    }

    #[test]
    fn spends_no_more_than_its_budget() {
        let (large, mut runs) = (scenario("-fsycl -g -O0 -O1 -O2 -O3 a.cpp"), 0);
        let shrunk = shrink_scenario(&large, 3, |_| {
            runs += 1;
            Ok::<_, Infallible>(false)
        });
        assert_eq!((shrunk, runs), (Ok(large), 3));
    }
}
