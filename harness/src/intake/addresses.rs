//! Keeps people's mail addresses out of a case, which is meant to be published.

use crate::model::pattern;

const REMOVED: &str = "(address removed)";

/// Two-letter endings that name a file, as in "fails at main.cc", far more often than a country.
const FILE_ENDINGS: [&str; 10] = ["cc", "rs", "so", "sh", "py", "pl", "md", "cu", "hh", "in"];

/// Replaces each address, also as archives and people disguise it.
pub fn scrub(text: &str) -> String {
    let text = pattern!(r"[\w.+%=-]*\w(?:@|%40|&#64;|&#x40;)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b|[\w.+-]*\w(?:@|_at_)(?:\[hidden\]|x{4,}|[\w-]*\.\.\.)")
        .replace_all(text, REMOVED);
    let disguised = pattern!(
        r"(?i)[\w.+-]*\w(?:\s+at\s+| ?[\[({<]at[\])}>] ?|_at_| @ )((?:[a-z0-9-]+(?:\.| dot | ?[\[({<]dot[\])}>] ?))+)(com|org|net|edu|gov|mil|info|[a-z]{2})\b(\.\w|\(|)"
    );
    disguised
        .replace_all(&text, |found: &regex::Captures| {
            let is_file = FILE_ENDINGS.contains(&&found[2]) && found[1].matches('.').count() == 1;
            if is_file || !found[3].is_empty() {
                found[0].to_owned()
            } else {
                // Code keeps its line numbers.
                REMOVED.to_owned() + &"\n".repeat(found[0].matches('\n').count())
            }
        })
        .into_owned()
}

pub fn has_address(text: &str) -> bool {
    scrub(text) != text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_only_looks_like_an_address_stays() {
        for text in [
            "fails at ch3_progress.c and at main.cc",
            "look at libmpi.so.40",
            "openmpi@4.1.6",
            "memcpy@GLIBC_2.2.5",
            "n @ 1..=5 => n",
            "/** @param rank */",
            "stops at line.len()",
            "win_ptr->at_completion_counter >= 0",
        ] {
            assert_eq!(scrub(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_disguise_hides_an_address(
            user in "user[a-z0-9.+_]{0,6}[a-z]",
            at in prop::sample::select(vec!["@", " at ", " AT ", " [at] ", "(at)", "_at_", "%40", " at\n"]),
            host in "(mail\\.|cs\\.)?example\\.(org|com|edu|de|ac\\.in)",
            (before, after) in prop::sample::select(vec![("/* <", "> */"), ("by ", "."), ("https://example.org/?l=", "&x"), ("mailto:", "")]),
        ) {
            let scrubbed = scrub(&format!("{before}{user}{at}{host}{after}"));
            prop_assert!(!scrubbed.contains("user") && scrubbed.ends_with(after), "{}", scrubbed);
        }
    }
}
