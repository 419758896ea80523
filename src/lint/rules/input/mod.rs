//! What kubectl cannot read, or reads otherwise than it was meant.

mod ignored_content;
mod invalid_yaml;
mod render_failed;
mod unknown_field;
mod unused_suppression;

pub const RULES: &[super::Rule] =
    &[ignored_content::RULE, invalid_yaml::RULE, render_failed::RULE, unknown_field::RULE, unused_suppression::RULE];
