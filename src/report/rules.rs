//! The list of rules, and a rule's page.

use std::io::{self, Write};

use super::{Style, json};
use crate::lint::{Nodes, Rule, all_rules};

pub fn list(out: &mut dyn Write, style: Style) -> io::Result<()> {
    let rules: Vec<_> = all_rules().collect();
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    for category in rules.chunk_by(|a, b| a.category == b.category) {
        writeln!(out, "{}", style.strong(category[0].category))?;
        for rule in category {
            let mark = if rule.nodes == Nodes::Required { '*' } else { ' ' };
            let level = style.level(rule.level, format!("{:7}", rule.level));
            writeln!(out, "  {:width$} {level} {mark} {}", rule.id, rule.summary())?;
        }
        writeln!(out)?;
    }
    writeln!(out, "* needs an inventory. Advice is reported with `--advice`. `podfit explain RULE` says more.")
}

pub fn list_as_json(out: &mut dyn Write) -> io::Result<()> {
    let entry = |rule: &Rule| {
        let Rule { id, category, level, nodes, replaces, .. } = rule;
        serde_json::json!({
            "id": id, "category": category, "level": level, "inventory": nodes, "replaces": replaces, "summary": rule.summary(),
        })
    };
    json::write(
        out,
        &serde_json::json!({"version": json::VERSION, "rules": all_rules().map(entry).collect::<Vec<_>>()}),
    )
}

pub fn page(out: &mut dyn Write, rule: &Rule, style: Style) -> io::Result<()> {
    let inventory = match rule.nodes {
        Nodes::Unused => "",
        Nodes::Helpful => "; finds more with an inventory",
        Nodes::Required => "; needs an inventory",
    };
    let mut in_example = false;
    for (index, line) in rule.page.lines().enumerate() {
        in_example ^= line.starts_with("```");
        match line {
            _ if index == 0 => {
                writeln!(out, "{}\n\nLevel {}, category {}{inventory}.", style.strong(line), rule.level, rule.category)
            }
            _ if line.starts_with('#') && !in_example => writeln!(out, "{}", style.strong(line)),
            _ => writeln!(out, "{line}"),
        }?;
    }
    Ok(())
}
