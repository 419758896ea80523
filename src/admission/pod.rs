use super::{Priority, QosClass};
use crate::held::Held;
use crate::manifest::{Amount, Container, Labels, PodSpec, ResourceList, ResourceName};

/// What a pod takes of a node.
#[derive(Clone, Debug)]
pub struct Size {
    pub qos: QosClass,
    /// As the scheduler sums them.
    pub requests: ResourceList,
    /// Summed likewise, so this is no ceiling if some container is unlimited.
    pub limits: ResourceList,
}

/// A pod as the API server stores it: after its controller, defaulting and mutating admission.
#[derive(Clone, Debug)]
pub struct Pod<'a> {
    pub labels: Labels,
    pub spec: Held<'a, PodSpec>,
    /// None if its class is not in the input.
    pub priority: Option<Priority<'a>>,
    /// None if a placeholder, or LimitRanges that differ, leave it unknown.
    pub size: Option<Size>,
    /// Whether a RuntimeClass that is not in the input may yet add overhead, a selector or tolerations.
    pub has_unseen_runtime_class: bool,
}

impl Pod<'_> {
    pub fn qos(&self) -> Option<QosClass> {
        self.size.as_ref().map(|size| size.qos)
    }

    pub fn priority_value(&self) -> Option<i32> {
        self.priority.as_ref().map(|priority| priority.value)
    }

    /// The pod-level request of a resource, unless it is absent or zero.
    pub fn shared_request(&self, name: &ResourceName) -> Option<&Amount> {
        self.spec.resources.as_ref()?.requests.non_zero(name)
    }

    /// The limit that binds a container: its own, or else the pod's.
    pub fn limit_of<'p>(&'p self, container: &'p Container, name: &ResourceName) -> Option<&'p Amount> {
        container.resources.limits.non_zero(name).or_else(|| self.spec.resources.as_ref()?.limits.non_zero(name))
    }
}
