//! Follows Argo CD's Applications and ApplicationSets to what they deploy.

mod clusters;
mod directory;
mod files;
mod helm;
mod ignored;
mod kustomize;
mod parameters;
mod set;
mod source;
mod unfollowed;
mod value;

use std::slice;

use rustc_hash::FxHashSet;

use self::clusters::Clusters;
pub use self::ignored::IgnoredReplicas;
#[cfg(any(test, fuzzing))]
pub use self::set::fuzz;
use self::source::Applied;
pub use self::unfollowed::Unfollowed;
use self::value::Value;
use super::controller::{Controller, Loaded};
use super::remote::Fault;
use super::{Declaration, Reason, Target, Unit};
use crate::manifest::Meta;
use crate::source::{FileId, Sources};
use crate::yaml::Outline;

const GROUP: &str = "argoproj.io";
const APPLICATION: &str = "Application";
const APPLICATION_SET: &str = "ApplicationSet";

/// As it is written, or as an ApplicationSet generates it.
struct Application {
    name: String,
    spec: Value,
}

impl Application {
    fn sources(&self) -> &[Value] {
        match self.spec.items_at("sources") {
            [] => self.spec.at("sourceHydrator.drySource").or(self.spec.get("source")).map_or(&[], slice::from_ref),
            several => several,
        }
    }

    /// For objects that name none.
    fn namespace(&self) -> &str {
        self.spec.text_at("destination.namespace").unwrap_or("default")
    }
}

#[derive(Default)]
pub(super) struct Argo {
    /// How many of the units have been looked through.
    units_read: usize,
    clusters: Clusters,
    /// Each object that has been followed, as its name and `spec`, with its root and the cluster that holds it.
    followed: FxHashSet<(FileId, Vec<String>, String)>,
}

impl Controller for Argo {
    fn reconcile(&mut self, loaded: &mut Loaded<'_>) -> Vec<Target> {
        let (units, mut targets) = (&loaded.units[self.units_read..], Vec::new());
        self.units_read = loaded.units.len();
        let mut found: Vec<_> = units.iter().map(|unit| (unit, declarations(unit, loaded.sources))).collect();
        found.retain(|(_, declarations)| !declarations.is_empty());
        found.iter().for_each(|(unit, _)| self.clusters.add(unit, loaded.sources));
        for (unit, declarations) in found {
            for (meta, spec) in declarations {
                targets.extend(self.follow(unit, meta, spec, loaded));
            }
        }
        targets
    }
}

impl Argo {
    fn follow(&mut self, unit: &Unit, meta: &Meta, spec: Value, loaded: &mut Loaded<'_>) -> Vec<Target> {
        loaded.settle(meta);
        let content = format!("{} {} {}", meta.id.kind, meta.id.name, spec.to_text().text());
        if !self.followed.insert((
            unit.root_file(),
            self.clusters.holding(unit, loaded.sources, loaded.config),
            content,
        )) {
            // That an Application manages itself is usual, and no circle.
            if let Some(parent) = &unit.target.declaration
                && !is_same(parent, meta)
                && unit.target.declarations().any(|outer| is_same(outer, meta))
            {
                loaded.skip(unit, meta, Unfollowed::Circle(parent.meta.id.name.to_string()).into());
            }
            return Vec::new();
        }
        let applications = match meta.id.kind.as_str() {
            APPLICATION => vec![Ok(Application { name: meta.id.name.to_string(), spec })],
            _ => set::generate(&spec, loaded.remotes, loaded.sources),
        };
        let mut targets = Vec::new();
        for application in applications {
            match application {
                Ok(application) => targets.extend(self.apply(&application, unit, meta, loaded)),
                Err(reason) => loaded.skip(unit, meta, reason),
            }
        }
        targets
    }

    fn apply(&mut self, application: &Application, unit: &Unit, meta: &Meta, loaded: &mut Loaded<'_>) -> Vec<Target> {
        let generated = (meta.id.kind == APPLICATION_SET).then_some(application.name.as_str());
        if application.sources().is_empty() {
            loaded.skip_for(generated, unit, meta, Unfollowed::NoSource.into());
        }
        let mut targets = Vec::new();
        for settings in application.sources() {
            let applied = source::apply(application, settings, loaded.remotes, loaded.sources);
            let applied = applied.unwrap_or_else(|reason| Applied { left_out: Some(reason), ..Applied::default() });
            if let Some(reason) = applied.left_out {
                // What a chart's own values leave blank, those that are deployed fill in.
                let reason = match reason {
                    Reason::BadSource(fault @ Fault::NoSuchPath(_)) if !unit.target.has_deployed_values() => {
                        Reason::NeedsValues(fault.to_string())
                    }
                    reason => reason,
                };
                loaded.skip_for(generated, unit, meta, reason);
            }
            let namespace = applied.namespace.unwrap_or(application.namespace().into());
            for cluster in self.clusters.of(application, unit, &applied.files, loaded.sources, loaded.config) {
                targets.extend(applied.sources.iter().map(|source| Target {
                    cluster: Some(cluster.clone()),
                    namespace: namespace.clone(),
                    ..loaded.declare_for(generated, unit, meta, source.clone())
                }));
            }
        }
        targets
    }
}

fn is_declaration(Meta { id, .. }: &Meta) -> bool {
    id.group == GROUP && [APPLICATION, APPLICATION_SET].contains(&id.kind.as_str())
}

/// The Applications and ApplicationSets of a unit, each with its `spec`.
fn declarations<'a>(unit: &'a Unit, sources: &Sources) -> Vec<(&'a Meta, Value)> {
    let all: Vec<_> = unit.manifest.objects.iter().map(|object| &object.meta).filter(|it| is_declaration(it)).collect();
    if all.is_empty() {
        return Vec::new();
    }
    let outline = Outline::of(sources, unit.file);
    let spec = |meta: &Meta| outline.object_at(meta.span)?.get("spec").map(|spec| Value::of(spec, sources));
    all.into_iter().map(|meta| (meta, spec(meta).unwrap_or(Value::null(meta.span)))).collect()
}

/// The namespace is left out, since it depends on who applies the object.
fn is_same(Declaration { meta: outer, .. }: &Declaration, meta: &Meta) -> bool {
    outer.id.kind == meta.id.kind && outer.id.name == meta.id.name
}
