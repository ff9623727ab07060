//! Reading YAML with errors that give file, line and cause, and writing it.

use std::collections::BTreeMap;
use std::path::Path;

use miette::{NamedSource, SourceOffset, SourceSpan};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_saphyr::{Location, RenderOptions, SnippetMode, UserMessageFormatter};

use crate::model::{BadYaml, Error, Result, did_you_mean, find, pattern};

const MOST_DEPTH: usize = 32;

/// A YAML file's text, kept so that an error can quote it.
pub struct YamlFile<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> YamlFile<'a> {
    pub fn new(path: &'a Path, bytes: &[u8]) -> Result<Self> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        // Text copied from a web page has no-break spaces in its indentation and after its keys.
        let layout =
            pattern!(r"^[ -]*\xA0[ \xA0-]*(?:[\w.-]+:[ \xA0]+)?|^[ -]*[\w.-]+: *\xA0[ \xA0]*");
        let text = layout.replace_all(&text, |found: &regex::Captures| {
            found[0].replace('\u{a0}', " ")
        });
        let document = Self {
            path,
            text: text.into_owned(),
        };
        if malformed {
            let line = document
                .text
                .lines()
                .position(|line| line.contains(char::REPLACEMENT_CHARACTER));
            let cause = "this line is not UTF-8; save the file as UTF-8";
            return Err(document.refuse_at(line.unwrap_or(0) + 1, 1, cause.into()));
        }
        if document.text.trim_start().starts_with("```") {
            return Err(document.refuse(
                None,
                "this is a Markdown code fence; remove it and the closing one".into(),
            ));
        }
        Ok(document)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let options = serde_saphyr::options! {
            strict_booleans: true,
            with_snippet: false,
            budget: serde_saphyr::budget! { max_depth: MOST_DEPTH, enforce_alias_anchor_ratio: false },
        };
        serde_saphyr::from_str_with_options(&self.text, options)
            .map_err(|error| self.refuse(error.location(), describe(&error)))
    }

    pub fn refuse(&self, at: Option<Location>, cause: String) -> Error {
        let (line, column) = at.map_or((1, 1), |at| (at.line(), at.column()));
        self.refuse_at(line.max(1) as usize, column as usize, cause)
    }

    fn refuse_at(&self, line: usize, column: usize, cause: String) -> Error {
        // Long lines are cropped, or one of a megabyte would be quoted whole.
        let crop = |line: &str| line.chars().take(200).chain(['\n']).collect::<String>();
        let quoted: String = self.text.lines().map(crop).collect();
        Error::BadYaml(Box::new(BadYaml {
            line,
            cause,
            at: SourceSpan::new(
                SourceOffset::from_location(&quoted, line, column.clamp(1, 200)),
                0,
            ),
            text: NamedSource::new(self.path.display().to_string(), quoted),
        }))
    }
}

/// The reader's message without its position, and with the likely spelling of an unknown word.
fn describe(error: &serde_saphyr::Error) -> String {
    let mut options = RenderOptions::new(&UserMessageFormatter);
    options.snippets = SnippetMode::Off;
    let rendered = error.render_with_options(options);
    let message = pattern!(r" at line \d+, column \d+")
        .replace_all(&rendered, "")
        .replace("expected sequence start", "expected a list, such as [a, b]")
        .replace(
            "expected mapping start",
            "expected a mapping, such as {key: value}",
        );
    let message =
        pattern!(r"^invalid [iu]\d+$").replace(&message, "expected a whole number, without quotes");
    let unknown = find!(
        message,
        r"\Aunknown (field|variant) `(.*)`, expected (?:one of )?(.*)\z"
    );
    let Some([what, typed, known]) = unknown else {
        return message.into_owned();
    };
    let what = if what == "field" { "key" } else { "value" };
    match did_you_mean(typed, known.split(", ").map(|name| name.trim_matches('`'))) {
        hint if hint.is_empty() => format!("unknown {what} `{typed}`; expected one of {known}"),
        hint => format!("unknown {what} `{typed}`{hint}"),
    }
}

/// `name: value`, on as many lines as it takes, with no line end after the last.
pub fn yaml_field(name: &str, value: impl Serialize) -> String {
    let field = BTreeMap::from([(name, value)]);
    let mut options =
        serde_saphyr::ser_options! { prefer_block_scalars: false, compact_list_indent: false };
    // The reader takes a bare no-break space for layout.
    options.quote_all = serde_json::json!(field).to_string().contains('\u{a0}');
    let text = serde_saphyr::to_string_with_options(&field, options);
    let text = text.expect("a case's values can be written");
    text.trim_end_matches('\n').into()
}
