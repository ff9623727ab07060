//! Undoes what mail programs, editors and terminals do to text.

use itertools::Itertools;

use crate::model::pattern;

/// Plain quotes, spaces and line ends, and nothing invisible.
pub fn clean(text: &str) -> String {
    let text = pattern!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(text, "");
    let text = pattern!(r"\r*\n|\r").replace_all(&text, "\n");
    let plain = |c: char| match c {
        '\n' | '\t' => Some(c),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{201c}'..='\u{201e}' => Some('"'),
        '\u{2010}' | '\u{2011}' | '\u{2212}' => Some('-'),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}' => None,
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c).filter(|c| !c.is_control()),
    };
    let text: String = text.chars().filter_map(plain).collect();
    // Word processors turn an option's hyphens into a dash.
    let text = pattern!(r"(^|\s)\u{2013}([A-Za-z])").replace_all(&text, "$1-$2");
    pattern!(r"(^|\s)\u{2014}([A-Za-z])")
        .replace_all(&text, "$1--$2")
        .into_owned()
}

/// Without the `>` marks of replies. A wrapped `>= 0` is not one, nor is an indented `>> x` that
/// continues a statement.
pub fn unquote(text: &str) -> String {
    let mut may_be_indented = true;
    let mut lines = text.lines().map(|mut line| {
        let mut was_indented = false;
        while let Some(rest) = line.trim_start().strip_prefix('>') {
            let is_indented = line.starts_with("  ") || line.starts_with('\t');
            if rest.starts_with('=') || is_indented && !may_be_indented {
                break;
            }
            was_indented |= is_indented;
            line = rest.strip_prefix(' ').unwrap_or(rest);
        }
        may_be_indented = was_indented || line.trim().is_empty() || line.trim_end().ends_with(':');
        line
    });
    lines.join("\n")
}

/// Joins the lines that a `format=flowed` sender broke (RFC 3676).
pub fn unflow(text: &str, delete_space: bool) -> String {
    let mut joined = String::new();
    let mut open_depth = None;
    for line in text.lines() {
        let body = line.trim_start_matches('>');
        let depth = line.len() - body.len();
        let body = body.strip_prefix(' ').unwrap_or(body);
        if open_depth != Some(depth) {
            joined.push('\n');
        }
        let flows = body.ends_with(' ') && body != "-- ";
        joined.push_str(&body[..body.len() - usize::from(flows && delete_space)]);
        open_depth = flows.then_some(depth);
    }
    joined
}

/// The text that a browser would show. mail-parser's own conversion runs `<div>` and `<pre>` lines
/// together, which ruins code, so it is given only the entities.
pub fn from_html(html: &str) -> String {
    let html =
        pattern!(r"(?is)<!--.*?-->|<head\b.*?</head>|<style\b.*?</style>|<script\b.*?</script>")
            .replace_all(html, "");
    let html = pattern!(r"(?is)<pre\b.*?</pre>").replace_all(&html, |block: &regex::Captures| {
        block[0]
            .replace('\n', "<br>")
            .replace([' ', '\t'], "\u{a0}")
    });
    let text = pattern!(r"[ \t\r\n]+").replace_all(&html, " ");
    let text =
        pattern!(r"(?i) ?<br\b[^>]*> ?|(?: ?</?(?:div|p|pre|li|tr|h\d|blockquote)\b[^>]*> ?)+")
            .replace_all(&text, "\n");
    let text = pattern!(r"<[/!]?[A-Za-z][^>]*>").replace_all(&text, "");
    pattern!(r"&#?[0-9A-Za-z]+;")
        .replace_all(&text, |entity: &regex::Captures| {
            mail_parser::decoders::html::html_to_text(&entity[0])
        })
        .into_owned()
}

/// One line, so that it does not matter where the text was wrapped.
pub fn flatten(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// Whether a mail program could have moved the start of `next` off the end of `line`.
pub fn is_wrapped(line: &str, next: &str) -> bool {
    const NARROWEST_WRAP: usize = 66;
    next.split_whitespace()
        .next()
        .is_some_and(|word| line.trim_end().len() + 1 + word.len() > NARROWEST_WRAP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typography_is_undone() {
        assert_eq!(
            clean("\u{feff}mpirun\u{a0}–np 2 —mca a “b” \x1b[1m‘c’\0\r\nx – y"),
            "mpirun -np 2 --mca a \"b\" 'c'\nx – y"
        );
    }

    #[test]
    fn quote_marks_go_and_operators_stay() {
        assert_eq!(unquote("> >   a\n>>= 0"), "  a\n>= 0");
        assert_eq!(unquote("wrote:\n    > a\n    > b > c"), "wrote:\na\nb > c");
        assert_eq!(unquote("> cin\n>   >> x;"), "cin\n  >> x;");
    }

    #[test]
    fn flowed_lines_join_only_at_one_depth() {
        assert_eq!(unflow("> a \n> b \nc\n  d", false), "\na b \nc\n d");
        assert_eq!(unflow("ab \ncd", true), "\nabcd");
    }

    #[test]
    fn html_keeps_the_lines_of_code() {
        let html = "<style type=x>p{}</style><div class=a>#include &lt;mpi.h&gt;</div>\n<div>int\n<b>x</b>;\
            <br class=\"\">y &amp;&amp; z</div><pre>a\n  b</pre>";
        assert_eq!(
            clean(&from_html(html)),
            "\n#include <mpi.h>\nint x;\ny && z\na\n  b\n"
        );
    }
}
