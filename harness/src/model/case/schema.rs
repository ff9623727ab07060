//! The JSON Schema of `case.yaml`, for editors.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::model::{CaseFile, FORMAT, Family, Fault, Ranks};

/// Generated from the types, then told what they check only as they are read.
pub fn case_schema() -> Value {
    // Draft 7 is the newest that every editor knows.
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<CaseFile>().to_value();

    // One type serves the whole file and each variant, but their rules differ.
    let mut variant = json!({"type": "object", "additionalProperties": false, "properties": {}});
    for name in schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name)
    {
        if name != "format" && name != "variants" {
            variant["properties"][name] = json!({"$ref": format!("#/properties/{name}")});
        }
    }
    let families = Family::ALL.map(|family| family.to_string());
    let choices = [&families[..], &["any".into()]].concat();
    let refinements = [
        (
            "",
            json!({"title": "mpirepro case", "required": ["title", "source"]}),
        ),
        (
            "/properties/title",
            json!({"type": "string", "minLength": 1}),
        ),
        (
            "/properties/source",
            json!({"type": ["string", "array"], "minItems": 1}),
        ),
        ("/properties/format", json!({"const": FORMAT})),
        (
            "/properties/families",
            json!({"propertyNames": {"enum": families}}),
        ),
        (
            "/properties/variants",
            json!({
                "additionalProperties": {"$ref": "#/definitions/Variant"},
                "propertyNames": {"not": {"enum": ["default", "all"]}},
            }),
        ),
        ("/definitions", json!({"Variant": variant})),
        (
            "/definitions/Family",
            json!({"type": "string", "enum": families}),
        ),
        (
            "/definitions/FamilyChoice",
            json!({"type": "string", "enum": choices}),
        ),
        (
            "/definitions/Fault",
            json!({"type": "string", "enum": Fault::NAMES}),
        ),
        (
            "/definitions/Ranks",
            json!({"type": ["integer", "string"], "minimum": 1, "maximum": Ranks::MOST, "pattern": "^[1-9][0-9]*$"}),
        ),
        (
            "/definitions/Rate",
            json!({"type": ["number", "string"], "exclusiveMinimum": 0, "maximum": 1, "pattern": "^[0-9.]+ ?%?$"}),
        ),
        (
            "/definitions/Time",
            json!({"type": ["number", "string"], "exclusiveMinimum": 0, "pattern": "^[0-9.]"}),
        ),
        (
            "/definitions/Pin",
            json!({"type": "string", "pattern": "@|^system:|^bundled"}),
        ),
    ];
    for (place, fields) in refinements {
        let target = schema.pointer_mut(place).expect("the types have this part");
        for (name, value) in fields.as_object().into_iter().flatten() {
            target[name] = value.clone();
        }
    }
    schema
}
