use serde::Serialize;

use super::gaps;
use crate::admission::AdmittedBundle;
use crate::report::json::{Amounts, NotJudgedEntry, Object, VERSION, amounts};
use crate::report::left_out::LeftOut;
use crate::report::not_checked;
use crate::sizing::{Answer, PoolSize, Shortfall};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SizeReport<'a> {
    version: u32,
    sizes: Vec<SizeEntry<'a>>,
    not_judged: Vec<NotJudgedEntry<'a>>,
    not_checked: &'a [not_checked::Entry<'a>],
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct SizeEntry<'a> {
    pool: &'a str,
    instance_type: Option<&'a str>,
    /// How many nodes the inventory starts with.
    current: usize,
    allocatable: Option<Amounts<'a>>,
    estimated: bool,
    fit: Option<u32>,
    survive_node: Option<u32>,
    survive_zone: Option<u32>,
    limited_by: Option<String>,
    details: Details<'a>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Details<'a> {
    fit: AnswerEntry<'a>,
    survive_node: AnswerEntry<'a>,
    survive_zone: AnswerEntry<'a>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome {
    Found,
    NoNumberHelps,
    PastLimit,
    OneZone,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct AnswerEntry<'a> {
    outcome: Outcome,
    /// Enough for every pod but those of `causes`.
    nodes: Option<u32>,
    one_fewer: Option<ShortfallEntry<'a>>,
    causes: Vec<ShortfallEntry<'a>>,
    held_by_volumes: Vec<Object<'a>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct ShortfallEntry<'a> {
    #[serde(flatten)]
    workload: Object<'a>,
    limited_by: String,
    lost: Option<&'a str>,
    message: Option<&'a str>,
}

impl<'a> SizeReport<'a> {
    pub fn of<'m: 'a>(sizes: &'a [PoolSize<'m>], admitted: &'m AdmittedBundle<'m>, left_out: &'a LeftOut<'a>) -> Self {
        let entry = |size: &'a PoolSize<'m>| {
            let (pool, shape) = (&size.sizer.pool, size.sizer.pool.shapes.first());
            let [fit, survive_node, survive_zone] = size.answers().map(|(_, answer)| AnswerEntry::of(answer, admitted));
            SizeEntry {
                pool: &pool.name,
                instance_type: pool.instance_type(),
                current: pool.members.len(),
                allocatable: shape.map(|node| amounts(&node.allocatable)),
                estimated: shape.is_some_and(|node| node.is_estimated),
                fit: size.fit.nodes(),
                survive_node: size.survive_node.nodes(),
                survive_zone: size.survive_zone.nodes(),
                limited_by: size.limited_by().map(|limit| limit.to_string()),
                details: Details { fit, survive_node, survive_zone },
            }
        };
        let gaps =
            gaps(admitted).into_iter().map(|(it, reason)| NotJudgedEntry { workload: Object::of(it.meta), reason });
        Self {
            version: VERSION,
            sizes: sizes.iter().map(entry).collect(),
            not_judged: gaps.collect(),
            not_checked: left_out.entries(),
        }
    }
}

impl<'a> AnswerEntry<'a> {
    fn of<'m: 'a>(answer: &'a Answer, admitted: &AdmittedBundle<'m>) -> Self {
        let outcome = match answer {
            Answer::Found(count) if count.causes.is_empty() => Outcome::Found,
            Answer::Found(_) => Outcome::NoNumberHelps,
            Answer::PastLimit => Outcome::PastLimit,
            Answer::OneZone => Outcome::OneZone,
        };
        let entry = |shortfall: &'a Shortfall, message: Option<&'a str>| ShortfallEntry {
            workload: Object::of(admitted[shortfall.workload].meta),
            limited_by: shortfall.limit.to_string(),
            lost: shortfall.loss.as_deref(),
            message,
        };
        let count = answer.count();
        let causes = count.into_iter().flat_map(|count| &count.causes);
        let held = count.into_iter().flat_map(|count| &count.held_by_volumes);
        Self {
            outcome,
            nodes: count.map(|count| count.nodes),
            one_fewer: count.and_then(|count| count.one_fewer.as_ref()).map(|shortfall| entry(shortfall, None)),
            causes: causes.map(|cause| entry(&cause.shortfall, Some(&cause.message))).collect(),
            held_by_volumes: held.map(|&id| Object::of(admitted[id].meta)).collect(),
        }
    }
}
