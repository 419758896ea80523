//! What controllers and the API server make of a workload: its pod as admitted, or why it is refused.

mod admit;
mod budget;
mod catalog;
mod controller;
mod defaults;
mod kubelet;
mod limit_range;
mod objection;
mod pod;
mod priority;
mod qos;
mod quota;
mod requests;
mod runtime_class;
mod selection;
mod subject;
mod tolerations;
pub mod validate;
mod world;

pub use budget::BudgetDemand;
pub use catalog::{Catalog, Resolved};
pub use controller::{daemon_set_targets, is_controller_label};
pub use limit_range::{Bound, Breach, Violation};
pub use objection::{Fault, Invalid, Objection, Reason, Stage};
pub use pod::{Pod, Size};
pub use priority::{BUILT_IN_CLASSES, ClassFault, Priority, PrioritySource, class_fault};
pub use qos::QosClass;
pub use quota::{Account, Excess, Overrun};
pub use requests::aggregate;
pub use selection::Namespaces;
pub use subject::{Part, Scale, Subject, SubjectId};
pub use world::World;
