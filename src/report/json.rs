//! What all JSON reports share.

use std::collections::BTreeMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

use super::Escapes;
use crate::manifest::{Identity, Meta, ResourceList};

/// The version of every report's format. Fields may be added within a version, and never removed.
pub const VERSION: u32 = 1;

/// CPU in millicores, and every other resource in whole units.
pub type Amounts<'a> = BTreeMap<&'a str, i64>;

pub fn amounts(list: &ResourceList) -> Amounts<'_> {
    list.iter().map(|amount| (amount.name.as_str(), amount.name.count(*amount.quantity))).collect()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Object<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Object<'a> {
    pub fn of(meta: &'a Meta) -> Self {
        Self::named(&meta.id)
    }

    pub fn named(Identity { kind, namespace, name, .. }: &'a Identity) -> Self {
        Self { kind, namespace, name }
    }
}

/// A workload that is not judged, or not in full.
#[derive(Debug, Serialize)]
pub struct NotJudgedEntry<'a> {
    #[serde(flatten)]
    pub workload: Object<'a>,
    pub reason: String,
}

pub fn write(out: &mut dyn Write, report: &impl Serialize) -> io::Result<()> {
    Escapes::Quoted.guard(out, |out| {
        serde_json::to_writer_pretty(&mut *out, report)?;
        writeln!(out)
    })
}
