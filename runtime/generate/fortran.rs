//! What a Fortran program sees: `mpif.h`, and the modules `mpi` and `mpi_f08`.

use super::table::{Direction, Function, Parameter};
use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// `mpif.h` and `use mpi`, which share their procedures.
    Integers,
    F08,
}

/// A specific procedure of one binding.
pub struct Procedure<'a> {
    pub function: &'a Function,
    pub binding: Binding,
    /// What the program calls.
    generic: String,
    /// As table 19.1 of MPI 4.1 has it.
    pub name: String,
    pub parameters: Vec<Parameter>,
}

pub fn procedures(functions: &[Function], binding: Binding) -> Vec<Procedure<'_>> {
    let is_bound = |function: &&Function| match (function.note, binding) {
        ("no Fortran" | "unsupported", _) | ("no mpi_f08", Binding::F08) => false,
        (_, Binding::Integers) => !function.name.ends_with("_c"),
        _ => true,
    };
    let mut procedures = Vec::from_iter(functions.iter().filter(is_bound).map(|function| {
        let mut parameters = function.parameters.clone();
        parameters.retain(|it| !matches!(it.kind, "argc" | "argv"));
        let suffix = match binding {
            Binding::Integers => "",
            Binding::F08 if parameters.iter().any(is_buffer) => "_f08ts",
            Binding::F08 => "_f08",
        };
        // A generic cannot tell two procedures apart by their callbacks.
        let generic = match parameters.iter().any(Parameter::is_callback) {
            true => &function.name,
            false => function.name.strip_suffix("_c").unwrap_or(&function.name),
        };
        Procedure {
            function,
            binding,
            generic: format!("MPI_{generic}"),
            name: format!("MPI_{}{suffix}", function.name),
            parameters,
        }
    }));
    // Nor by the kinds of an address and a count, which are one.
    let mut seen = HashSet::new();
    procedures.retain(|procedure| {
        let is_int = Vec::from_iter(procedure.parameters.iter().map(|it| it.kind == "int"));
        seen.insert((procedure.generic.clone(), is_int))
    });
    procedures
}

fn is_buffer(parameter: &Parameter) -> bool {
    matches!(parameter.kind, "choice" | "memory")
}

impl Procedure<'_> {
    fn declaration(&self, parameter: &Parameter) -> String {
        let (Parameter { name, kind, .. }, is_f08) = (*parameter, self.binding == Binding::F08);
        let mut shape = if parameter.is_array { "(*)" } else { "" };
        let of_type = match kind {
            // As a target, the buffer may change after the call, for all that the optimiser knows.
            "choice" | "memory" if is_f08 => {
                return format!("type(*), dimension(..), target :: {name}");
            }
            "pointer" if is_f08 => "type(C_PTR)".into(),
            "choice" | "memory" | "pointer" => {
                let directive = format!("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}");
                return format!("{directive}\ntype(*), dimension(*), target :: {name}");
            }
            _ if parameter.is_callback() && is_f08 => {
                return format!("procedure(MPI_{kind}) :: {name}");
            }
            _ if parameter.is_callback() => return format!("external :: {name}"),
            "Status" if !is_f08 => {
                shape = match parameter.is_array {
                    true => "(MPI_STATUS_SIZE, *)",
                    false => "(MPI_STATUS_SIZE)",
                };
                "integer".into()
            }
            "Status" | "F08_status" => "type(MPI_Status)".into(),
            _ if parameter.is_handle() && is_f08 => format!("type(MPI_{kind})"),
            "ranges" => return format!("integer :: {name}(3, *)"),
            _ => scalar(kind).to_owned(),
        };
        // A call may leave an output as it was, so none is `intent(out)`.
        let intent = match parameter.direction {
            Direction::In => ", intent(in)",
            _ => "",
        };
        format!("{of_type}{intent} :: {name}{shape}")
    }

    fn interface(&self) -> String {
        let mut names = Vec::from_iter(self.parameters.iter().map(|it| it.name));
        let mut lines = Vec::from_iter(self.parameters.iter().map(|it| self.declaration(it)));
        let name = &self.name;
        let unit = match (self.function.result, self.binding) {
            (Some(kind), _) => {
                lines.push(format!("{} :: {name}", scalar(kind)));
                "function"
            }
            (None, binding) => {
                let is_optional = binding == Binding::F08;
                let optional = if is_optional { ", optional" } else { "" };
                lines.push(format!("integer{optional}, intent(out) :: ierror"));
                names.push("ierror");
                "subroutine"
            }
        };
        let (names, lines) = (names.join(", "), lines.join("\n"));
        format!("{unit} {name}({names})\nimport\n{lines}\nend {unit}\n")
    }
}

fn scalar(kind: &str) -> &'static str {
    match kind {
        "logical" => "logical",
        "string" => "character(len=*)",
        "double" => "double precision",
        "Aint" | "value" | "state" => "integer(MPI_ADDRESS_KIND)",
        "Count" => "integer(MPI_COUNT_KIND)",
        "Offset" => "integer(MPI_OFFSET_KIND)",
        _ => "integer",
    }
}

/// Declares each procedure under its own name and its profiling name.
fn interfaces(functions: &[Function], binding: Binding) -> String {
    let declare = |procedure: &Procedure| {
        let (generic, name, interface) =
            (&procedure.generic, &procedure.name, procedure.interface());
        let profiled = format!("procedure({name}) :: P{name}\n");
        match binding {
            Binding::Integers => format!("interface\n{interface}end interface\n{profiled}"),
            Binding::F08 => format!(
                "interface {generic}\n{interface}end interface\n{profiled}\
                 interface P{generic}\nprocedure P{name}\nend interface\n"
            ),
        }
    };
    procedures(functions, binding).iter().map(declare).collect()
}

/// The name, handle type and value of each constant of `mpi.h` that Fortran has too.
fn constants(header: &str) -> Vec<(&str, Option<&str>, i32)> {
    let mut constants: Vec<(&str, Option<&str>, i32)> = Vec::new();
    let definitions = header.lines().filter_map(|it| it.strip_prefix("#define "));
    for (name, text) in definitions.filter_map(|it| it.split_once(' ')) {
        let (handle, number) = text.trim_matches(['(', ')']).split_once(')').unzip();
        let number = number.unwrap_or(text.trim_matches(['(', ')']));
        let value = match number.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).map(|bits| bits as i32),
            None => number.parse(),
        };
        let is_pointer = handle.is_some_and(|it| it.ends_with('*'));
        // C counts the NUL, except in these two.
        let has_nul = name.starts_with("MPI_MAX_") && !name.starts_with("MPI_MAX_INFO");
        if let Some(&(_, handle, value)) = constants.iter().find(|it| it.0 == text) {
            constants.push((name, handle, value));
        } else if let (Ok(value), false) = (value, is_pointer || name.starts_with("MPI_F_")) {
            constants.push((name, handle, value - i32::from(has_nul)));
        }
    }
    constants
}

/// Valid in fixed and in free form.
fn parameters(header: &str, binding: Binding) -> String {
    let define = |(name, handle, value): (&str, Option<&str>, i32)| {
        let (of_type, value) = match (name, handle) {
            ("MPI_DISPLACEMENT_CURRENT", _) => ("integer(8)".into(), value.to_string()),
            (_, Some(it)) if binding == Binding::F08 => {
                (format!("type({it})"), format!("{it}({value})"))
            }
            _ => ("integer".into(), value.to_string()),
        };
        format!("      {of_type} {name}\n      parameter ({name}={value})\n")
    };
    constants(header).into_iter().map(define).collect()
}

/// Fills the places that a file in `fortran/` marks with a comment.
pub fn fill(template: &str, header: &str, functions: &[Function]) -> String {
    let line = |line: &str| match line.trim() {
        "! CONSTANTS" => parameters(header, Binding::Integers),
        "! CONSTANTS OF mpi_f08" => parameters(header, Binding::F08),
        "! PROCEDURES" => interfaces(functions, Binding::Integers),
        "! PROCEDURES OF mpi_f08" => interfaces(functions, Binding::F08),
        _ => format!("{line}\n"),
    };
    template.lines().map(line).collect()
}
