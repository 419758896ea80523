//! End-to-end tests: each runs the real binary.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stderr)]

#[macro_use]
mod support;

mod manifests;
mod pages;
mod tools;

mod action;
mod argo;
mod baseline;
mod bundles;
mod cases;
mod conformance;
mod custom_workloads;
mod dialect;
mod diff;
mod doubt;
mod fetch;
mod fixes;
mod flux;
mod formats;
mod gate;
mod incidents;
mod init;
mod injection;
mod input;
mod inventories;
mod left_out;
mod limits;
mod live;
mod nodes;
mod operators;
mod pods;
mod policies;
mod pool_sizes;
mod properties;
mod rendering;
mod repositories;
mod rule_pages;
mod rules_admission;
mod rules_capacity;
mod rules_disruption;
mod rules_placement;
mod rules_release;
mod rules_scaling;
mod scenarios;
mod scheduling;
mod setup;
mod simulate;
mod size;
mod slips;
mod suppression;
mod terminal;
mod versions;
mod volumes;
mod what_ifs;
#[cfg(unix)]
mod writes;
