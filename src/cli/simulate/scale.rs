//! The workloads that `--scale` and `--peak` name, and their new counts.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::admission::{AdmittedWorkload, Part};
use crate::cli::pods::suggest_workload;
use crate::disruption::Scaling;
use crate::scheduler::Cluster;
use crate::source::InputError;
use crate::words;

/// The value of `--scale`.
#[derive(Clone, Debug)]
pub struct ScaleOption {
    name: String,
    count: Count,
}

#[derive(Clone, Copy, Debug)]
enum Count {
    Unchanged,
    Exactly(u32),
    AutoscalerMaximum,
}

impl FromStr for ScaleOption {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, count) = match text.split_once('=') {
            None => (text, Count::Unchanged),
            Some((name, "max")) => (name, Count::AutoscalerMaximum),
            Some((name, count)) => {
                // `replicas` is a signed number of 32 bits.
                let count = count.parse::<i32>().ok().and_then(|count| u32::try_from(count).ok());
                (name, Count::Exactly(count.ok_or("write a number of replicas, as in `web=10`, or `web=max`")?))
            }
        };
        Ok(Self { name: name.to_owned(), count })
    }
}

fn workloads<'a>(cluster: &Cluster<'a>) -> impl Iterator<Item = &'a AdmittedWorkload<'a>> + Clone + use<'a> {
    cluster.admitted.workloads.iter().filter(|workload| workload.part != Part::Alternative && workload.owner.is_none())
}

/// Each workload that an autoscaler can grow, at its maximum, and those that podfit cannot scale.
pub fn peak<'a>(cluster: &Cluster<'a>) -> (Vec<Scaling<'a>>, Vec<&'a AdmittedWorkload<'a>>) {
    let (mut scalings, mut not_judged) = (Vec::new(), Vec::new());
    for workload in workloads(cluster).filter(|workload| workload.written.is_replicated()) {
        let Some(autoscaler) = workload.scale.autoscaler else { continue };
        let to = autoscaler.max_replicas.and(workload.scale.peak().map(|max| *max).or(workload.scale.usual()));
        match to.and_then(|to| Scaling::of(cluster, workload, to)) {
            Some(scaling) => scalings.push(scaling),
            None => not_judged.push(workload),
        }
    }
    (scalings, not_judged)
}

/// Of two options for one workload, the last holds.
pub fn named<'a>(cluster: &Cluster<'a>, options: &[ScaleOption]) -> Result<Vec<Scaling<'a>>, InputError> {
    let mut scalings = BTreeMap::new();
    for ScaleOption { name, count } in options {
        let workload = find(cluster, name)?;
        let to = match count {
            Count::Unchanged => workload.scale.usual().unwrap_or(0),
            Count::Exactly(count) => *count,
            Count::AutoscalerMaximum => *workload.scale.autoscaler.and_then(|it| it.max_replicas).ok_or_else(|| {
                InputError::new(format!("{workload} has no autoscaler with a known maximum"))
                    .help(format!("write `--scale {name}=N`, or `--scale {name}` to see how many more replicas fit"))
            })?,
        };
        scalings.insert(workload.id, Scaling::of(cluster, workload, to).ok_or_else(|| unscalable(workload))?);
    }
    Ok(scalings.into_values().collect())
}

fn unscalable(workload: &AdmittedWorkload<'_>) -> InputError {
    let help = match workload.rejection() {
        Some(rejection) => format!("the API server refuses its pods: {}", rejection.reason),
        None if workload.scale.usual().is_none() => "its number of replicas is unknown".to_owned(),
        None => "the pods of a snapshot stand for it; give its manifest too".to_owned(),
    };
    InputError::new(format!("{workload} cannot be scaled")).help(help)
}

/// `typed` is NAME, after its kind or namespace or both.
fn find<'a>(cluster: &Cluster<'a>, typed: &str) -> Result<&'a AdmittedWorkload<'a>, InputError> {
    let full_name = |workload: &AdmittedWorkload<'_>| {
        format!("{}/{}/{}", workload.meta.id.kind.to_lowercase(), workload.namespace(), workload.meta.id.name)
    };
    let (replicated, others): (Vec<_>, Vec<_>) = workloads(cluster)
        .filter(|workload| workload.meta.id.is_named(typed))
        .partition(|workload| workload.written.is_replicated());
    match (replicated.as_slice(), others.first()) {
        (&[only], _) => Ok(only),
        ([], Some(other)) => Err(InputError::new(format!("{other} has no replicas to scale"))
            .help("`--scale` takes a Deployment, a StatefulSet or the like")),
        ([], None) => {
            let known = workloads(cluster).filter(|workload| workload.written.is_replicated());
            let name = typed.rsplit('/').next().unwrap_or(typed);
            let help = suggest_workload(name, known.map(|workload| &workload.meta.id));
            Err(InputError::new(format!("no workload is named `{typed}`")).help(help))
        }
        (several, _) => Err(InputError::new(format!("{} workloads are named `{typed}`", several.len()))
            .help(format!("name one of {}", words::quoted_list(several.iter().map(|workload| full_name(workload)))))),
    }
}
