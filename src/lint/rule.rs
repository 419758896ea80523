use std::fmt;

use super::draft::Report;
use super::suppression::Unused;
use super::updates::Updates;
use crate::admission::AdmittedWorkload;
use crate::config::Level;
use crate::model::Model;
use crate::project::{Project, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Input,
    Admission,
    Resources,
    Qos,
    Priority,
    Placement,
    Fit,
    Volumes,
    Disruption,
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a rule makes of an inventory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Nodes {
    Unused,
    /// It finds more with one.
    Helpful,
    /// It does not run without one.
    Required,
}

/// What a rule is called with.
#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// The whole input, once.
    Project(fn(&Project, &mut Report)),
    /// Each checked file, once.
    File(fn(&Unit, &mut Report)),
    /// Each checked workload, admitted or not.
    Workload(for<'a> fn(&'a AdmittedWorkload<'a>, &Model<'a>, &mut Report)),
    /// Each bundle.
    Bundle(fn(&Model<'_>, &mut Report)),
    /// In a diff, the objects of each bundle that the base has in another form.
    Updates(fn(&Updates<'_>, &mut Report)),
    /// Each suppression that silenced nothing, after all other rules have run.
    Suppression(fn(&Unused<'_>, &mut Report)),
}

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub category: Category,
    /// Of its usual finding. A rule may raise or lower a single one.
    pub level: Level,
    /// Whether it is advice that raises some of its findings, so that it runs when advice is hidden too.
    pub(super) may_warn: bool,
    pub nodes: Nodes,
    /// Rules that stay quiet about an object on which this one reports: one cause, one finding.
    pub replaces: &'static [&'static str],
    /// Its page in `rules/`.
    pub page: &'static str,
    pub(super) check: Check,
}

impl Rule {
    pub(super) const fn nodes(self, nodes: Nodes) -> Self {
        Self { nodes, ..self }
    }

    pub(super) const fn may_warn(self) -> Self {
        Self { may_warn: true, ..self }
    }

    pub(super) const fn replaces(self, replaces: &'static [&'static str]) -> Self {
        Self { replaces, ..self }
    }

    /// The first paragraph of its page, on one line.
    pub fn summary(&self) -> String {
        self.page.lines().skip(2).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// Declares a rule, and compiles in the page of that id.
macro_rules! rule {
    ($id:literal, $category:ident, $level:ident, $scope:ident($check:expr)) => {
        $crate::lint::Rule {
            id: $id,
            category: $crate::lint::Category::$category,
            level: $crate::config::Level::$level,
            may_warn: false,
            nodes: $crate::lint::Nodes::Unused,
            replaces: &[],
            page: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/", $id, ".md")),
            check: $crate::lint::rule::Check::$scope($check),
        }
    };
}

pub(super) use rule;
