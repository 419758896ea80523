//! The objects that a change updates in place, each beside what it was in the base.

use rustc_hash::FxHashMap;

use super::SinceBase;
use crate::change::ObjectKey;
use crate::manifest::Meta;
use crate::project::{Bundle, InputRole, Project};
use crate::source::Sources;

/// The objects of one bundle that the base has with another text.
pub struct Updates<'a> {
    pub old_sources: &'a Sources,
    pub new_sources: &'a Sources,
    pub all: Vec<Update<'a>>,
}

pub struct Update<'a> {
    pub old: &'a Meta,
    pub new: &'a Meta,
    /// The Flux or Argo CD object that applies it.
    pub declaration: Option<&'a Meta>,
}

impl<'a> SinceBase<'a> {
    /// For each bundle. What the API server refused before, or is a sample, was never there to be updated.
    pub(super) fn updates(self, project: &'a Project, bundles: &[Bundle<'a>]) -> Vec<Updates<'a>> {
        let old_objects = self.base.units.iter().flat_map(|unit| &unit.manifest.objects);
        let old: FxHashMap<_, _> = old_objects.map(|object| (object.meta.span, &object.meta)).collect();
        let declarations: FxHashMap<_, _> = project
            .units
            .iter()
            .filter_map(|unit| Some((unit.file, &unit.target.declaration.as_ref()?.meta)))
            .collect();
        let of_bundle = |(bundle, index): (&Bundle<'a>, usize)| {
            let update = |new: &'a Meta| {
                let key = self.counterparts.in_base(ObjectKey { bundle: index, span: new.span })?;
                if self.counterparts.unread.contains(&key) {
                    return None;
                }
                let old = *old.get(&key.span)?;
                let differs = self.base.sources.text(old.extent) != project.sources.text(new.extent);
                let declaration = declarations.get(&new.file()).copied();
                (differs && !new.is_generated && old.problems.is_empty()).then_some(Update { old, new, declaration })
            };
            let checked = bundle.members.iter().filter(|member| member.role == InputRole::Checked && !bundle.is_sample);
            let all = checked.filter_map(|member| update(&member.object.meta)).collect();
            Updates { old_sources: &self.base.sources, new_sources: &project.sources, all }
        };
        bundles.iter().zip(0..).map(of_bundle).collect()
    }
}
