//! Reads `functions.txt`, whose first lines explain its syntax.

use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: &'static str,
    pub direction: Direction,
    pub is_array: bool,
}

#[derive(Clone)]
pub struct Function {
    /// Without `MPI_`.
    pub name: String,
    /// The function in `src/api` that does the work. A large-count form shares it.
    pub body: String,
    /// No parameter is of the kind `count`, `displ` or `extent`: each form has its own.
    pub parameters: Vec<Parameter>,
    /// The kind of the result, unless that is an error code.
    pub result: Option<&'static str>,
    pub section: &'static str,
    /// What follows the section's title.
    pub note: &'static str,
}

impl Parameter {
    pub fn is_handle(&self) -> bool {
        let kinds = "Comm Datatype Errhandler File Group Info Message Op Request Session Win";
        kinds.split(' ').any(|kind| kind == self.kind)
    }

    pub fn is_callback(&self) -> bool {
        self.kind.contains("_function")
    }

    pub fn is_input(&self) -> bool {
        self.direction == Direction::In
    }

    fn in_form(self, is_large: bool) -> Self {
        let kind = match (self.kind, is_large) {
            ("count" | "displ", false) => "int",
            ("count" | "extent", true) => "Count",
            ("displ", true) | ("extent", false) => "Aint",
            (kind, _) => kind,
        };
        Self { kind, ..self }
    }
}

pub fn functions() -> Vec<Function> {
    let table = include_str!("../functions.txt")
        .replace("\n    ", " ")
        .leak();
    let (mut kinds, mut functions) = (HashMap::new(), Vec::new());
    let (mut section, mut note) = ("", "");
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix("== ") {
            (section, note) = heading.split_once(" | ").unwrap_or((heading, ""));
        } else if let Some((kind, names)) = line.split_once(" = ") {
            kinds.extend(names.split(' ').map(|name| (name, kind)));
        } else if let Some((names, rest)) = line.split_once(':') {
            let (list, result) = rest.split_once(" -> ").unwrap_or((rest, ""));
            for name in names.split(' ') {
                let mut forms = vec![(name.to_owned(), "")];
                if note == "collective" {
                    forms.push((format!("I{}", name.to_lowercase()), "out request"));
                    forms.push((format!("{name}_init"), "info, out request"));
                }
                for (name, more) in forms {
                    let texts = list.split(',').chain(more.split(',')).map(str::trim);
                    let texts = texts.filter(|text| !text.is_empty());
                    functions.extend(with_large_form(Function {
                        body: format!("MPI_{name}"),
                        name,
                        parameters: texts.map(|text| parameter(text, &kinds)).collect(),
                        result: Some(result).filter(|kind| !kind.is_empty()),
                        section,
                        note,
                    }));
                }
            }
        }
    }
    functions
}

fn parameter(text: &'static str, kinds: &HashMap<&str, &'static str>) -> Parameter {
    let (direction, text) = match text.split_once(' ') {
        Some(("out", rest)) => (Direction::Out, rest),
        Some(("inout", rest)) => (Direction::InOut, rest),
        _ => (Direction::In, text),
    };
    let (word, kind) = text.split_once(' ').unzip();
    let word = word.unwrap_or(text);
    let name = word.trim_end_matches("[]");
    Parameter {
        name,
        kind: kind.or(kinds.get(name).copied()).unwrap_or("int"),
        direction,
        is_array: name != word,
    }
}

fn with_large_form(function: Function) -> Vec<Function> {
    let form = |is_large, suffix| Function {
        name: format!("{}{suffix}", function.name),
        parameters: Vec::from_iter(function.parameters.iter().map(|it| it.in_form(is_large))),
        ..function.clone()
    };
    let is_widened = |it: &Parameter| it.in_form(true).kind != it.kind;
    match function.parameters.iter().any(is_widened) {
        true => vec![form(false, ""), form(true, "_c")],
        false => vec![form(false, "")],
    }
}
