//! Which of the config's policies hold for which workload.

use rustc_hash::FxHashMap;

use crate::admission::{AdmittedBundle, AdmittedWorkload};
use crate::config::{Policy, Scope, WorkloadMatch};
use crate::project::Blame;

/// Each checked workload with each policy that holds for it, and that policy's index. None holds for a sample.
pub(super) fn in_force<'a, 'w>(admitted: &'w AdmittedBundle<'a>) -> Vec<(&'w AdmittedWorkload<'a>, usize, &'a Policy)> {
    let bundle = admitted.bundle;
    let policies = &bundle.settings.policies;
    if policies.is_empty() || bundle.is_sample {
        return Vec::new();
    }
    let (project, targets): (_, FxHashMap<_, _>) = (bundle.project(), bundle.targets().collect());
    let names_files = policies.iter().flat_map(|it| it.except.iter().chain([&it.matches])).any(|it| it.files.is_some());
    let mut blame = names_files.then(|| Blame::new(project));
    let mut all = Vec::new();
    for workload in admitted.checked() {
        let (span, mut files) = (workload.meta.span, Vec::new());
        if let Some(blame) = &mut blame {
            let along = blame
                .files_along(span, targets.get(&span.file).copied())
                .into_iter()
                .chain([blame.locate(span).file()]);
            files.extend(along.map(|file| project.config.relative(&project.sources[file].path)));
        }
        let scope = Scope { files, cluster: bundle.cluster(), object: Some(&workload.meta.id) };
        let labels = workload.meta.labels.iter().chain(workload.pod.labels.iter());
        let near = project.config.policies_near(&scope, &Vec::from_iter(labels.map(|label| label.value.as_str())));
        let covers = |it: &WorkloadMatch| matches(it, workload, &scope);
        let holds =
            |(_, policy): &(usize, &Policy)| covers(&policy.matches) && !policy.except.as_ref().is_some_and(covers);
        all.extend(near.filter(holds).map(|(index, policy)| (workload, index, policy)));
    }
    all
}

fn matches(wanted: &WorkloadMatch, workload: &AdmittedWorkload<'_>, Scope { files, cluster, .. }: &Scope<'_>) -> bool {
    let has_label = |(key, value): (&String, &String)| {
        [&workload.meta.labels, &workload.pod.labels].iter().any(|labels| labels.get(key) == Some(value))
    };
    wanted.clusters.as_ref().is_none_or(|names| names.iter().any(|name| Some(name.as_str()) == *cluster))
        && wanted.namespaces.as_ref().is_none_or(|globs| globs.matches_exactly(workload.namespace()))
        && wanted.labels.iter().all(has_label)
        && wanted.objects.as_ref().is_none_or(|globs| globs.matches_object(&workload.meta.id))
        && wanted.files.as_ref().is_none_or(|globs| files.iter().any(|file| globs.matches(file)))
}
