//! A hunt's result as a variant of the case.

use serde_saphyr::{FlowMap, FlowSeq};

use crate::model::{Cell, DEFAULT_VARIANT, section, yaml_field};

/// An entry for the case's `variants`.
pub fn yaml(cell: &Cell) -> String {
    let (variant, changes) = (&cell.variant, &cell.changes);
    let mut fields = vec![
        yaml_field("ranks", variant.ranks.get()),
        yaml_field("args", FlowSeq(&variant.args)),
    ];
    if !changes.env.is_empty() {
        fields.push(yaml_field("env", FlowMap(&variant.env)));
    }
    // A family's variable beats the variant's, and a variant can replace it but not drop it.
    let mut own = cell.unchanged_variant().families.values();
    if own.any(|family| {
        changes
            .env
            .iter()
            .any(|(name, _)| family.env.contains_key(name))
    }) {
        let mut families = variant.families.clone();
        for settings in families.values_mut() {
            let changed = changes.env.iter().cloned();
            settings
                .env
                .extend(changed.map(|(name, value)| (name, Some(value))));
        }
        fields.push(yaml_field("families", FlowMap(families)));
    }
    if variant.perturb != Default::default() {
        fields.push(yaml_field("perturb", FlowMap(variant.perturb)));
    }
    if !changes.cflags.is_empty() {
        fields.push(yaml_field("cflags", FlowSeq(&variant.cflags)));
    }
    fields.extend(changes.timeout.map(|time| yaml_field("timeout", time)));
    fields.extend(changes.stall.map(|time| yaml_field("stall", time)));

    // A variant builds on the base alone, so it must repeat what the hunted variant sets.
    if variant.name != DEFAULT_VARIANT {
        let file = cell.case.file.as_ref();
        let text = file.and_then(|file| std::fs::read(file).ok());
        let replaced = Vec::from_iter(fields.iter().map(|field| key(field)));
        let others = text.and_then(|text| {
            other_fields(&String::from_utf8_lossy(&text), &variant.name, &replaced)
        });
        let reminder = || vec![format!("# and the other fields of `{}`", variant.name)];
        fields.extend(others.unwrap_or_else(reminder));
    }
    let mut names = (1..u32::MAX).map(|count| match count {
        1 => "hunted".into(),
        _ => format!("hunted-{count}"),
    });
    let name = names.find(|name| cell.case.variant(name).is_none());
    section(format!("{}:", name.unwrap_or_default()), fields)
}

/// A variant's lines as they were written, so that `4.10` stays what it is. None in flow style.
fn other_fields(case: &str, variant: &str, replaced: &[&str]) -> Option<Vec<String>> {
    let lines: Vec<&str> = case.lines().collect();
    let own = block(block(&lines, "variants")?, variant)?;
    let margin = own
        .iter()
        .find(|line| !is_blank(line))
        .map(|line| depth(line))?;
    let mut is_kept = true;
    let kept = own.iter().filter(|line| {
        if depth(line) == margin && !is_blank(line) && !line.trim_start().starts_with('-') {
            is_kept = !replaced.contains(&key(line));
        }
        is_kept
    });
    Some(
        kept.map(|line| line[depth(line).min(margin)..].to_owned())
            .collect(),
    )
}

/// The lines below the outermost key of this name.
fn block<'a>(lines: &'a [&'a str], name: &str) -> Option<&'a [&'a str]> {
    let margin = lines
        .iter()
        .filter(|line| !is_blank(line))
        .map(|line| depth(line))
        .min()?;
    let at = lines
        .iter()
        .position(|line| depth(line) == margin && key(line) == name)?;
    let below = &lines[at + 1..];
    let length = below
        .iter()
        .take_while(|line| is_blank(line) || depth(line) > margin)
        .count();
    is_blank(lines[at].split_once(':')?.1).then_some(&below[..length])
}

fn key(line: &str) -> &str {
    line.split(':')
        .next()
        .unwrap_or_default()
        .trim_matches([' ', '"', '\''])
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}
