//! Why `simulate` and `size` leave a workload out, or a part of it.

use crate::admission::storage::VolumeDoubt;
use crate::scheduler::NotJudged;

pub const HOOK: &str = "it is a hook, and no part of the steady state";
pub const RUNTIME_CLASS: &str = "its RuntimeClass is unknown, and may change where it fits";

pub fn reason(reason: NotJudged) -> &'static str {
    match reason {
        NotJudged::OtherScheduler => "it is left to another scheduler",
        NotJudged::Gated => "it waits for its scheduling gates",
        NotJudged::Unknown => "its requests, constraints or count are unknown",
        NotJudged::Packing => "whether it fits within a NodePool's limits depends on the sizes that Karpenter picks",
        NotJudged::PastLimit => "the simulation had reached its limit of pods",
    }
}

pub fn missing_node(node: &str) -> String {
    format!("it is bound to `{node}`, which is not in the inventory")
}

pub fn volumes(doubt: VolumeDoubt) -> String {
    format!("its volumes: {doubt}")
}
