//! The small values of a case file and the command line, each checked as it is read.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

/// Reads a type through `FromStr`, and writes it as `$shown`. The scalar's own text is parsed, so
/// the version `4.10` never passes through a number.
macro_rules! text_scalar {
    ($name:ident, $description:literal, |$value:ident| $shown:expr) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                let $value = self;
                std::fmt::Display::fmt(&$shown, f)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                input.deserialize_str($crate::model::Parsed(std::marker::PhantomData))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                output.collect_str(self)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": ["string", "number", "boolean"], "description": $description})
            }
        }
    };
}
pub(crate) use text_scalar;

/// Parses inside the visitor, where the YAML reader still knows the scalar's line.
pub struct Parsed<T>(pub PhantomData<T>);

impl<T: FromStr<Err: fmt::Display>> de::Visitor<'_> for Parsed<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a single value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// An argument or a variable's value, exactly as typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word(pub String);
text_scalar!(Word, "Text that reaches the program as typed", |word| word
    .0);

impl FromStr for Word {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains('\0') {
            return Err("a NUL byte cannot be passed to a program");
        }
        Ok(Self(text.into()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableName(pub String);
text_scalar!(
    VariableName,
    "The name of an environment variable",
    |name| name.0
);

impl FromStr for VariableName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() || text.contains(|c: char| c == '=' || c == '\0' || c.is_whitespace()) {
            return Err(format!(
                "`{text}` is not a variable's name; write `NAME: value`"
            ));
        }
        Ok(Self(text.into()))
    }
}

/// A length of time above zero. A bare number counts seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Duration);
text_scalar!(Time, "A length of time, such as 20s or 500ms", |time| {
    humantime::format_duration(time.0)
});

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let length = match text.parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text).ok(),
        };
        length
            .filter(|length| !length.is_zero() && *length <= YEAR)
            .map(Self)
            .ok_or_else(|| {
                format!("`{text}` is not a usable time; write one such as 20s, 500ms or 2m")
            })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);
text_scalar!(Size, "A number of bytes, such as 64MiB", |size| {
    bytesize::ByteSize(size.0)
});

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse::<bytesize::ByteSize>() {
            Ok(size) if size.as_u64() > 0 => Ok(Self(size.as_u64())),
            _ => Err(format!("`{text}` is not a size; write one such as 64MiB")),
        }
    }
}

/// The number of ranks in a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranks(u32);
text_scalar!(Ranks, "A number of ranks, from 1 to 4096", |ranks| ranks.0);

impl Ranks {
    pub const MOST: u32 = 4096;
    pub const TWO: Self = Self(2);

    pub fn new(count: u32) -> Option<Self> {
        (1..=Self::MOST).contains(&count).then_some(Self(count))
    }

    pub fn get(self) -> u32 {
        self.0
    }
}

impl FromStr for Ranks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = text.parse().ok().and_then(Self::new);
        count.ok_or_else(|| {
            format!(
                "ranks must be a whole number from 1 to {}, not `{text}`",
                Self::MOST
            )
        })
    }
}

/// The share of runs that fail.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Rate(f64);
text_scalar!(
    Rate,
    "A low estimate of the share of runs that fail, above 0 and at most 1",
    |rate| rate.0
);

impl Rate {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let share = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse::<f64>().map(|percent| percent / 100.0),
            None => text.parse(),
        };
        match share {
            Ok(share) if share > 0.0 && share <= 1.0 => Ok(Self(share)),
            _ => Err(format!(
                "a rate lies above 0 and at most at 1, such as 0.3, not `{text}`"
            )),
        }
    }
}

/// A regular expression in which `^` and `$` match at each line.
#[derive(Clone, Debug)]
pub struct Pattern(std::sync::Arc<(String, std::sync::OnceLock<Option<regex::Regex>>)>);
text_scalar!(
    Pattern,
    "A regular expression; ^ and $ match at each line",
    |pattern| pattern.0.0
);

impl Pattern {
    /// Compiled on first use, which keeps listing a large catalogue quick. Only an expression past
    /// the regex crate's size limit fails here, and that one matches nothing.
    pub fn regex(&self) -> Option<&regex::Regex> {
        let (text, compiled) = &*self.0;
        compiled
            .get_or_init(|| {
                regex::RegexBuilder::new(text)
                    .multi_line(true)
                    .crlf(true)
                    .build()
                    .ok()
            })
            .as_ref()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let cause = match regex_syntax::parse(text) {
            Ok(_) => return Ok(Self(std::sync::Arc::new((text.into(), Default::default())))),
            Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
            Err(error) => error.to_string(),
        };
        Err(format!("`{text}` is not a regular expression: {cause}"))
    }
}

/// A list that may be written without brackets when it has one item.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Items<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Items<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("text, or a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                T::deserialize(text.into_deserializer()).map(|item| vec![item])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
            }
        }

        input.deserialize_any(Items(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMany_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({"anyOf": [item, {"type": "array", "items": item}]})
    }
}
