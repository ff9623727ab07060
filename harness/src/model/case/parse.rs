//! From the text of a `case.yaml` to its variants.

use serde_saphyr::{Location, Spanned};

use crate::model::{CaseFile, DEFAULT_VARIANT, FORMAT, Program, Result, Variant, Word, YamlFile};

/// The variants, `default` first. `program` finds the files that `source` names, or says why not.
pub fn parse_variants(
    document: &YamlFile,
    program: impl Fn(Vec<String>) -> Result<Program, String>,
) -> Result<Vec<Variant>> {
    let mut base: CaseFile = document.parse().or_else(|error| {
        // A newer format may well have keys that are unknown here, and the version is the real cause.
        #[derive(serde::Deserialize)]
        struct Versioned {
            format: Option<Spanned<Word>>,
        }
        if let Ok(Versioned { format }) = document.parse() {
            check_format(document, format)?;
        }
        Err(error)
    })?;
    check_format(document, base.format.take())?;
    if base
        .title
        .as_ref()
        .is_none_or(|title| title.trim().is_empty())
    {
        return Err(document.refuse(None, "the case has no `title`".into()));
    }

    let named = base.variants.take().unwrap_or_default();
    let mut variants = vec![resolve(document, &program, DEFAULT_VARIANT, base.clone())?];
    for (
        name,
        Spanned {
            value: own,
            referenced,
            ..
        },
    ) in named
    {
        let cause = if name == DEFAULT_VARIANT || name == "all" {
            format!("`{name}` is reserved; give the variant another name")
        } else if name.is_empty()
            || !name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_.".contains(c))
        {
            format!("a variant's name has letters, digits, `-`, `_` and `.` only, unlike `{name}`")
        } else if own.variants.is_some() || own.format.is_some() {
            "`format` and `variants` belong at the top of the file, not in a variant".into()
        } else {
            variants.push(resolve(document, &program, &name, own.over(&base))?);
            continue;
        };
        return Err(document.refuse(Some(referenced), cause));
    }

    Ok(variants)
}

fn check_format(document: &YamlFile, format: Option<Spanned<Word>>) -> Result<()> {
    match format {
        Some(format) if format.value.0.parse() != Ok(f64::from(FORMAT)) => Err(document.refuse(
            Some(format.referenced),
            format!(
                "this mpirepro reads format {FORMAT}, not {}; a newer release may",
                format.value
            ),
        )),
        _ => Ok(()),
    }
}

/// Checks what no single field can, and fills in the defaults.
fn resolve(
    document: &YamlFile,
    program: impl Fn(Vec<String>) -> Result<Program, String>,
    name: &str,
    file: CaseFile,
) -> Result<Variant> {
    let refuse = |at: Location, cause: String| Err(document.refuse(Some(at), cause));
    let Some(source) = &file.source else {
        return Err(document.refuse(None, "the case has no `source`".into()));
    };
    let program = program(source.value.0.clone())
        .map_err(|cause| document.refuse(Some(source.referenced), cause))?;

    let lacks_symptoms = |own: &Option<Vec<_>>| {
        own.as_ref()
            .or(file.symptoms.as_ref())
            .is_none_or(Vec::is_empty)
    };
    if let Some(entry) = file
        .affects
        .iter()
        .flatten()
        .find(|entry| lacks_symptoms(&entry.value.symptoms))
    {
        return refuse(
            entry.referenced,
            "an affected MPI needs `symptoms`, here or for the whole case".into(),
        );
    }
    let describes_failure = |entry: &&Spanned<super::format::Selector>| {
        entry.value.rate.is_some() || entry.value.symptoms.is_some()
    };
    if let Some(entry) = file.unaffected.iter().flatten().find(describes_failure) {
        return refuse(
            entry.referenced,
            "`rate` and `symptoms` belong under `affects`".into(),
        );
    }
    if let Some(model) = &file.model
        && (model.value.fault.is_none() || lacks_symptoms(&model.value.symptoms))
    {
        return refuse(
            model.referenced,
            "a `model` needs a `fault`, and `symptoms` of its own or the case's".into(),
        );
    }
    Ok(Variant::new(name, program, file))
}
