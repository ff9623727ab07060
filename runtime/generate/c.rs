//! The C interface: the prototypes of `mpi.h`, and the entry points that the library exports.

use super::table::{Direction, Function, Parameter};

/// The line of `include/mpi.h` in whose place the prototypes go.
const PLACE: &str = "/* FUNCTIONS */\n";

pub fn header(template: &str, functions: &[Function]) -> String {
    let mut prototypes = String::new();
    for section in functions.chunk_by(|one, next| one.section == next.section) {
        prototypes += &format!("\n/* {} */\n", section[0].section);
        for function in section {
            let parameters = Vec::from_iter(function.parameters.iter().map(declaration));
            let list = match parameters.is_empty() {
                true => "void".into(),
                false => parameters.join(", "),
            };
            let (result, name) = (scalar(function.result.unwrap_or("int")), &function.name);
            prototypes += &format!("MPIREPRO_DECLARE({result}, MPI_{name}, ({list}));\n");
        }
    }
    template.replace(PLACE, &prototypes)
}

/// The C type of one value of a kind.
pub fn scalar(kind: &str) -> String {
    match kind {
        "int" | "logical" | "index" | "keyval" | "weights" | "argc" => "int".into(),
        "string" => "char".into(),
        "double" => "double".into(),
        "choice" | "memory" | "pointer" | "value" | "int_value" | "state" | "int_state" => {
            "void".into()
        }
        _ => format!("MPI_{kind}"),
    }
}

fn declaration(parameter: &Parameter) -> String {
    let Parameter { name, kind, .. } = *parameter;
    let c_type = match kind {
        "ranges" => return format!("int {name}[][3]"),
        "argv" if parameter.is_array => "char **".into(),
        "argv" => "char ***".into(),
        "value" | "int_value" | "state" | "int_state" => "void *".into(),
        _ if kind.starts_with('"') => kind.trim_matches('"').into(),
        _ if parameter.is_callback() || !parameter.is_input() => format!("{} *", scalar(kind)),
        "choice" | "memory" | "string" | "Status" | "F08_status" => {
            format!("const {} *", scalar(kind))
        }
        _ if parameter.is_array => format!("const {} *", scalar(kind)),
        _ => format!("{} ", scalar(kind)),
    };
    format!("{c_type}{name}")
}

/// Rust source that exports each function, and hands its arguments to the body.
pub fn entry_points(functions: &[Function]) -> String {
    let entry_point = |function: &Function| {
        let (name, body) = (&function.name, &function.body);
        if function.note == "unsupported" {
            return format!("unsupported!(MPI_{name});\n");
        }
        let list = |item: fn(&Parameter) -> String| {
            Vec::from_iter(function.parameters.iter().map(item)).join(", ")
        };
        let parameters = list(|it| format!("{}: {}", it.name, rust_type(it)));
        let arguments = list(|it| format!("FromC::from_c({})", it.name));
        let result = rust_scalar(function.result.unwrap_or("int"));
        format!("export!(fn MPI_{name}({parameters}) -> {result} {{ {body}({arguments}) }});\n")
    };
    functions.iter().map(entry_point).collect()
}

fn rust_scalar(kind: &str) -> String {
    match kind {
        "int" | "logical" | "index" | "weights" | "argc" | "Fint" => "Int".into(),
        "Aint" => "Aint".into(),
        "Count" | "Offset" => "Count".into(),
        "double" => "f64".into(),
        "keyval" => "Key".into(),
        "ranges" => "[Int; 3]".into(),
        "pointer" | "value" | "int_value" => "usize".into(),
        "Status" | "F08_status" => "Status".into(),
        "File" => "FilePointer".into(),
        "Datatype" => "TypeHandle".into(),
        "Win" => "WindowHandle".into(),
        _ => format!("{kind}Handle"),
    }
}

fn rust_type(parameter: &Parameter) -> String {
    let callbacks = [
        ("errhandler", "Error"),
        ("user", "Reduce"),
        ("copy", "Copy"),
        ("delete", "Delete"),
        ("query", "Query"),
        ("free", "Free"),
        ("cancel", "Cancel"),
        ("conversion", "Conversion"),
        ("extent", "Extent"),
    ];
    let kind = parameter.kind;
    if parameter.is_callback() {
        let mut known = callbacks.iter();
        let callback = known.find(|(word, _)| kind.to_lowercase().contains(word));
        return format!("Option<{}Function>", callback.expect(kind).1);
    }
    match (kind, parameter.direction) {
        ("choice" | "memory", Direction::In) => "ConstAddress".into(),
        ("choice" | "memory" | "state" | "int_state" | "argv", _)
        | ("value" | "int_value", Direction::In) => "Address".into(),
        ("string", Direction::In) => "Text".into(),
        ("string", _) => "TextOut".into(),
        ("Status" | "F08_status", Direction::In) => "In<Status>".into(),
        (_, Direction::In) if parameter.is_array => format!("In<{}>", rust_scalar(kind)),
        (_, Direction::In) => rust_scalar(kind),
        _ => format!("Out<{}>", rust_scalar(kind)),
    }
}
