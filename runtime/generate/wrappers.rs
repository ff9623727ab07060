//! The C functions behind the Fortran procedures. `fortran/` has the helpers that they call.

use super::c;
use super::fortran::{Binding, Procedure, procedures};
use super::table::{Direction, Function, Parameter};

/// One parameter's part in a wrapper.
struct Conversion {
    before: String,
    argument: String,
    after: String,
}

/// `adapters` is C source. Where it defines `adapted_NAME`, a wrapper calls that in place of `MPI_NAME`.
pub fn wrappers(functions: &[Function], adapters: &str) -> String {
    let all = [Binding::Integers, Binding::F08].map(|it| procedures(functions, it));
    let wrappers = all.iter().flatten().map(|it| wrapper(it, adapters));
    wrappers.collect()
}

fn wrapper(procedure: &Procedure, adapters: &str) -> String {
    let function = procedure.function;
    let mut parameters = Vec::from_iter(procedure.parameters.iter().map(declaration));
    parameters.extend(function.result.is_none().then(|| "MPI_Fint *ierror".into()));
    let strings = procedure.parameters.iter().filter(|it| it.kind == "string");
    parameters.extend(strings.map(|it| format!("size_t {}_length", it.name)));

    let conversions = convert(procedure);
    let join = |part: fn(&Conversion) -> &str, separator| {
        Vec::from_iter(conversions.iter().map(part)).join(separator)
    };
    let adapted = format!("adapted_{}", function.name);
    let callee = match adapters.contains(&format!("{adapted}(")) {
        true => adapted,
        false => format!("MPI_{}", function.name),
    };
    let call = format!("{callee}({})", join(|it| &it.argument, ", "));
    let (before, after) = (join(|it| &it.before, ""), join(|it| &it.after, ""));
    let (result, body) = match function.result {
        Some(kind) => (c::scalar(kind), format!("return {call};")),
        None => (
            "void".into(),
            format!("{before}int code = {call}; {after}if (ierror) *ierror = code;"),
        ),
    };
    let (symbol, parameters) = (procedure.name.to_lowercase(), parameters.join(", "));
    format!("PROCEDURE({result}, {symbol}_, ({parameters})) {{ {body} }}\n")
}

fn declaration(parameter: &Parameter) -> String {
    let pointee = match parameter.kind {
        "value" | "state" => "MPI_Aint".into(),
        "int_value" | "int_state" | "File" => "MPI_Fint".into(),
        "ranges" => "void".into(),
        kind => c::scalar(kind),
    };
    format!("{pointee} *{}", parameter.name)
}

fn convert(procedure: &Procedure) -> Vec<Conversion> {
    let function = procedure.function;
    let (all, is_f08) = (&function.parameters, procedure.binding == Binding::F08);
    let makes_request = |it: &Parameter| it.kind == "Request" && it.direction == Direction::Out;
    let request = match all.iter().any(makes_request) {
        true => "code == MPI_SUCCESS ? request : NULL",
        false => "NULL",
    };
    // A buffer that has a count and a datatype of its own needs no copy if it is a section.
    let is_typed = |at: usize| {
        let is_choice = |at: usize| all.get(at).is_some_and(|it| it.kind == "choice");
        let has_type = all
            .get(at.wrapping_add(2))
            .is_some_and(|it| it.kind == "Datatype");
        let is_alone = !is_choice(at.wrapping_sub(1)) && function.note != "collective";
        is_f08 && is_choice(at) && has_type && is_alone
    };
    let conversion = |(at, parameter): (usize, &Parameter)| {
        let (name, is_input) = (parameter.name, parameter.is_input());
        let neighbour = |distance: isize| all[at.wrapping_add_signed(distance)].name;
        let (mut before, mut after) = (String::new(), String::new());
        let argument = match parameter.kind {
            _ if is_typed(at.wrapping_sub(1)) => format!("{}_c.count", neighbour(-1)),
            _ if is_typed(at.wrapping_sub(2)) => format!("{}_c.datatype", neighbour(-2)),
            "choice" if is_typed(at) => {
                let (call, count, datatype) = (&function.body, neighbour(1), neighbour(2));
                before = format!(
                    "struct typed {name}_c = describe(\"{call}\", {name}, *{count}, *{datatype}); "
                );
                after = format!("forget(&{name}_c); ");
                format!("{name}_c.address")
            }
            "choice" if is_f08 => {
                let writes = i32::from(!is_input);
                before = format!("struct staged {name}_c = stage({name}, {writes}); ");
                after = format!("unstage(&{name}_c, {request}); ");
                format!("{name}_c.address")
            }
            "memory" if is_f08 => format!("first_element({name})"),
            "choice" | "memory" => format!("buffer_address({name})"),
            "Status" if parameter.direction == Direction::Out => format!("status_address({name})"),
            // Only mpi_f08 has a type for this address.
            "pointer" if name == "buffer_addr" && !is_f08 => format!("&{name}"),
            "weights" => format!("weights_address({name})"),
            "string" => {
                let length = format!("{name}_length");
                let strips = i32::from(function.name.starts_with("Info"));
                (before, after) = match is_input {
                    true => (
                        format!("char *{name}_c = string_in({name}, {length}, {strips}); "),
                        format!("free({name}_c); "),
                    ),
                    false => (
                        format!("char *{name}_c = string_room({name}, {length}); "),
                        format!("string_out({name}_c, {name}, {length}); "),
                    ),
                };
                format!("{name}_c")
            }
            "File" if is_input => format!("MPI_File_f2c(*{name})"),
            "File" => {
                before = match parameter.direction {
                    Direction::Out => format!("MPI_File {name}_c = MPI_FILE_NULL; "),
                    _ => format!("MPI_File {name}_c = MPI_File_f2c(*{name}); "),
                };
                after = format!("*{name} = MPI_File_c2f({name}_c); ");
                format!("&{name}_c")
            }
            "value" | "int_value" if is_input => format!("box(*{name})"),
            "value" | "int_value" => {
                let key = neighbour(-1);
                before = format!("void *{name}_c = NULL; ");
                after = format!(
                    "if (code == MPI_SUCCESS && *flag) *{name} = unbox(*{key}, {name}_c); "
                );
                format!("&{name}_c")
            }
            "state" | "int_state" => format!("(void *)(MPI_Aint)*{name}"),
            "index" => {
                let count = if parameter.is_array { "*outcount" } else { "1" };
                after = format!("count_from_one(code, {name}, {count}); ");
                name.into()
            }
            "argc" | "argv" => "0".into(),
            "Status" | "F08_status" => name.into(),
            _ if parameter.is_array || parameter.is_callback() || !is_input => name.into(),
            _ => format!("*{name}"),
        };
        Conversion {
            before,
            argument,
            after,
        }
    };
    all.iter().enumerate().map(conversion).collect()
}
