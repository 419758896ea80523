//! The extended resources that DeviceClasses supply. podfit does not know which nodes have such devices, or how many.

use rustc_hash::FxHashSet;

use super::Size;
use crate::manifest::ResourceName;
use crate::project::Bundle;

/// Every DeviceClass supplies the resource that is made of this and its own name.
const IMPLICIT_PREFIX: &str = "deviceclass.resource.kubernetes.io/";

/// Empty for a version in which a DeviceClass supplies no resource.
#[derive(Debug, Default)]
pub struct DeviceClasses<'a> {
    names: FxHashSet<&'a str>,
    resources: FxHashSet<&'a str>,
    /// Whether the cluster may have classes that are not in the input.
    may_have_others: bool,
}

impl<'a> DeviceClasses<'a> {
    pub(super) fn of(bundle: &Bundle<'a>) -> Self {
        if !bundle.features.device_classes_supply_resources() {
            return Self::default();
        }
        let mut classes = Self { may_have_others: !bundle.shows_every_object(), ..Self::default() };
        for class in bundle.members.iter().filter_map(|member| member.object.device_class()) {
            classes.names.insert(&class.meta.id.name);
            classes.resources.extend(class.body.extended_resource.as_deref());
        }
        classes
    }

    pub fn supplies(&self, name: &ResourceName) -> bool {
        match name.as_str().strip_prefix(IMPLICIT_PREFIX) {
            Some(class) => self.may_have_others || self.names.contains(class),
            None => name.is_extended() && self.resources.contains(name.as_str()),
        }
    }

    /// Whether a class that is not in the input could supply it.
    pub fn may_supply(&self, name: &ResourceName) -> bool {
        self.may_have_others && name.is_extended()
    }

    pub(super) fn supply(&self, size: Size) -> Size {
        let names = size.requests.iter().map(|request| &request.name.value);
        Size { from_device_classes: names.filter(|name| self.supplies(name)).cloned().collect(), ..size }
    }
}
