//! How Helm is run on a chart, and what its failures mean.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::cache::{Job, RenderCache, RenderKey};
use super::staging::{STAND_IN_TEMPLATE, Staging};
use super::tool::Program;
use super::{Cause, Missing, Rendered, capabilities, is_helper, origin};
use crate::features::Features;
use crate::memo::Memo;
use crate::project::remote::{Fault, OtherVersion};
use crate::project::{Reason, Release, Remotes, Target};
use crate::source::{FileId, Sources, paths};

const SKIP_SCHEMAS: &str = "--skip-schema-validation";

/// Helm starts its complaint with one of these if it has loaded a chart, and the templates or the values are at fault.
const FAULTS_OF_INPUT: [&str; 6] = [
    "chart requires kubeVersion",
    "execution error at",
    "parse error at",
    "template: ",
    "values don't meet the specifications",
    "YAML parse error on",
];

/// The charts that a load has come to, each staged once for all its releases.
pub(super) type StagedCharts = Memo<Use, Arc<OnceLock<Result<Staged, Unstaged>>>>;

/// All that staging depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Use {
    chart: FileId,
    features: Features,
    is_confined: bool,
}

pub(super) struct Staged {
    staging: Staging,
    key: RenderKey,
}

pub(super) enum Unstaged {
    Unreadable(Cause),
    Outside(PathBuf),
}

pub(super) struct Helm<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub remotes: &'a Remotes,
    pub cache: &'a RenderCache,
    pub charts: &'a StagedCharts,
    /// What the cluster serves besides Kubernetes' own kinds.
    pub api_versions: &'a [String],
}

impl Helm<'_> {
    pub fn render(&self, target: &Target, release: &Release) -> Result<Rendered, Reason> {
        let failed = |cause| self.program.failure(target, cause);
        let folder = self.sources[release.chart].folder();
        let is_confined = target.declaration.is_some() || self.remotes.is_download(folder);
        let slot = self.charts.get(Use { chart: release.chart, features: target.features, is_confined }, Arc::default);
        let staged = match slot.get_or_init(|| self.stage(folder, target.features, is_confined)) {
            Ok(staged) => staged,
            Err(Unstaged::Unreadable(cause)) => return Err(failed(cause.clone())),
            Err(Unstaged::Outside(path)) => return Err(Fault::Outside(paths::relative(folder, path)).into()),
        };
        let staging = &staged.staging;
        let job = Template { helm: self, release, staged, folder, flags: self.flags(target, release, staging) };
        let bytes = self.cache.get(self.program, &job).map_err(|cause| match &cause {
            Cause::Complaint(complaint) => {
                what_is_lacking(complaint, target, release, staging).unwrap_or_else(|| failed(cause))
            }
            _ => failed(cause),
        })?;
        let (mut missing, mut printed) = (Vec::new(), FxHashSet::default());
        for section in origin::sections(&String::from_utf8_lossy(&bytes)) {
            if let Some(chart) = section.name.strip_suffix(STAND_IN_TEMPLATE) {
                let name = chart.rsplit('/').nth(1).unwrap_or_default();
                let fault = staging.missing.iter().find(|(own, _)| own == name).and_then(|(_, it)| it.fault.clone());
                missing.push(Missing { name: name.to_owned(), fault });
            } else {
                printed.extend(section.name.split_once('/').map(|(_, template)| PathBuf::from(template)));
            }
        }
        let silent = staging.workload_templates.iter().filter(|name| !is_helper(name) && !printed.contains(*name));
        let wraps_only_dependencies = printed.is_empty() && !staging.missing.is_empty();
        Ok(Rendered {
            bytes,
            is_empty: printed.is_empty(),
            missing_dependencies: missing,
            left_out: None,
            other_version: other_version(release, staging),
            expects_workload: (wraps_only_dependencies || !staging.workload_templates.is_empty())
                && release.values.is_empty(),
            switched_off: silent.map(|name| folder.join(name)).collect(),
        })
    }

    fn stage(&self, folder: &Path, features: Features, is_confined: bool) -> Result<Staged, Unstaged> {
        let unreadable = |error: std::io::Error| Unstaged::Unreadable(error.into());
        let mut staging = Staging::of(folder, features, self.remotes).map_err(unreadable)?;
        if is_confined {
            staging.confine(self.remotes).map_err(Unstaged::Outside)?;
        }
        Ok(Staged { key: staging.key(folder).map_err(unreadable)?, staging })
    }

    fn flags(&self, target: &Target, release: &Release, staging: &Staging) -> Vec<String> {
        let mut flags = capabilities::flags(target.features, self.api_versions);
        flags.extend([format!("--namespace={}", target.namespace), "--skip-tests".to_owned()]);
        if release.skips_schema || staging.has_packed_subchart {
            flags.push(SKIP_SCHEMAS.to_owned());
        }
        flags
    }
}

/// One run of `helm template`.
struct Template<'a> {
    helm: &'a Helm<'a>,
    release: &'a Release,
    staged: &'a Staged,
    folder: &'a Path,
    flags: Vec<String>,
}

impl Template<'_> {
    fn with_release(&self, mut key: RenderKey) -> RenderKey {
        key.add(format!("helm {:?} {}", self.flags, self.release.name));
        self.release.values.iter().for_each(|&layer| key.add_template(self.helm.sources[layer].text.as_bytes()));
        key
    }
}

impl Job for Template<'_> {
    fn key(&self) -> Option<RenderKey> {
        Some(self.with_release(self.staged.key.clone()))
    }

    fn current_key(&self) -> Option<RenderKey> {
        Some(self.with_release(self.staged.staging.key(self.folder).ok()?))
    }

    /// Every value follows an `=` and every path is absolute, so nothing is taken for a flag or a URL.
    fn run(&self) -> Result<Vec<u8>, Cause> {
        let (Helm { program, sources, .. }, staging) = (self.helm, &self.staged.staging);
        let (scratch, mut flags, mut copies) = (program.scratch_folder()?, self.flags.clone(), Vec::new());
        for (index, &layer) in self.release.values.iter().enumerate() {
            let copy = scratch.path().join(format!("{index}.yaml")).to_string_lossy().into_owned();
            fs::write(&copy, &sources[layer].text)?;
            // Helm reads this flag's value as a line of CSV.
            flags.push(format!("--values=\"{}\"", copy.replace('"', "\"\"")));
            copies.push((copy, sources[layer].name.clone()));
        }
        let mut folder = self.folder.to_owned();
        if staging.needs_copy() {
            let copy = scratch.path().join("chart");
            staging.write_copy(&folder, &copy)?;
            copies.push((copy.to_string_lossy().into_owned(), paths::relative(&sources.cwd, &folder)));
            folder = copy;
        }
        flags.extend(["--".to_owned(), self.release.name.clone()]);
        program.run(flags.into_iter().map(OsString::from).chain([folder.into()]), &copies)
    }

    fn always_fails_with(&self, complaint: &str) -> bool {
        FAULTS_OF_INPUT.iter().any(|start| complaint.starts_with(start)) || is_runtime_error(complaint)
    }
}

/// Whether a template failed as it ran, as on a value that is absent.
fn is_runtime_error(complaint: &str) -> bool {
    complaint.contains("executing \"") && !complaint.contains("parse error at")
}

/// Reads Helm's error. None if the chart is broken, or fails with the values that are deployed.
fn what_is_lacking(complaint: &str, target: &Target, release: &Release, staging: &Staging) -> Option<Reason> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
    let is_deployed = target.has_deployed_values();
    // `required` and `fail` give the first of these, and a schema the second.
    let is_refusal = says(&["execution error at", "don't meet the specifications"]);
    let is_runtime_error = is_runtime_error(complaint);
    let lacks_helper = says(&["no template \""]);
    if says(&["unknown flag"]) && says(&[SKIP_SCHEMAS]) {
        Some(Reason::HelmTooOld)
    } else if says(&["chart requires kubeVersion"]) {
        (target.features.is_assumed || !is_deployed).then(|| Reason::NeedsOtherKubernetes(complaint.to_owned()))
    } else if !staging.missing.is_empty() && is_runtime_error && !is_refusal {
        let mut dependencies: Vec<_> = staging.missing.iter().map(|(_, missing)| missing.clone()).collect();
        dependencies.dedup_by(|one, other| one.name == other.name);
        Some(Reason::NeedsDownload { dependencies, is_partial: false })
    } else if let Some(stand_in) = other_version(release, staging) {
        Some(Reason::OtherVersion { stand_in, complaint: complaint.to_owned() })
    } else if !is_deployed && (is_refusal || (is_runtime_error && !lacks_helper)) {
        Some(Reason::NeedsValues(complaint.to_owned()))
    } else {
        None
    }
}

fn other_version(release: &Release, staging: &Staging) -> Option<Box<OtherVersion>> {
    release.other_version.as_ref().or(staging.other_version.as_ref()).cloned().map(Box::new)
}
