//! The program's variables and their types, as the DWARF of its executable describes them.
//!
//! Only the simple locations that GCC gives at `-O0` are understood. Any other variable is left out.

#![expect(non_upper_case_globals, reason = "DWARF names its constants")]

use super::types::{Class, Length, Type, TypeId, Types};
use elf::ElfBytes;
use gimli::{
    AttributeValue, DebuggingInformationEntry, EndianSlice, LittleEndian, Operation, constants::*,
};
use std::ops::Range;

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;
type Unit<'a, 'b> = gimli::UnitRef<'b, Reader<'a>>;
type Node<'a, 'b, 'c> = gimli::EntriesTreeNode<'b, 'c, Reader<'a>>;

/// Addresses of code and of static variables are those in the file.
#[derive(Default)]
pub struct DebugInfo {
    /// By address.
    pub statics: Vec<Variable>,
    /// By the address of their code.
    functions: Vec<Function>,
    pub types: Types,
}

pub struct Function {
    code: Range<u64>,
    pub is_main: bool,
    pub variables: Vec<Variable>,
}

pub struct Variable {
    pub name: String,
    pub place: Place,
    pub type_id: TypeId,
    /// The code of the block that declares it. Empty for a whole function.
    pub scope: Vec<Range<u64>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Static(u64),
    /// At this distance from the canonical frame address.
    InFrame(i64),
    /// Where the word at this distance points.
    Behind(i64),
}

impl DebugInfo {
    /// What cannot be read is left out.
    pub fn of(executable: &[u8]) -> Self {
        let mut info = Self::default();
        let _ = info.read(executable);
        info.statics.sort_by_key(|it| it.place);
        info.functions.sort_by_key(|it| it.code.start);
        info
    }

    pub fn function_at(&self, code: u64) -> Option<&Function> {
        let after = self.functions.partition_point(|it| it.code.start <= code);
        self.functions[..after]
            .last()
            .filter(|it| it.code.contains(&code))
    }

    fn read(&mut self, executable: &[u8]) -> Option<()> {
        let file = ElfBytes::<elf::endian::LittleEndian>::minimal_parse(executable).ok()?;
        let section = |id: gimli::SectionId| {
            let header = file.section_header_by_name(id.name())?;
            let data = header.map(|it| file.section_data(&it)).transpose()?;
            let uncompressed = data.filter(|it| it.1.is_none()).map_or(&[][..], |it| it.0);
            Ok::<_, elf::ParseError>(Reader::new(uncompressed, LittleEndian))
        };
        let dwarf = gimli::Dwarf::load(section).ok()?;
        let mut headers = dwarf.units();
        while let Some(header) = headers.next().ok()? {
            let unit = dwarf.unit(header).ok()?;
            let mut tree = unit.entries_tree(None).ok()?;
            self.read_entry(unit.unit_ref(&dwarf), tree.root().ok()?, None, &[])?;
        }
        Some(())
    }

    /// Reads an entry and all below it. `function` is the index of the one that it lies in.
    fn read_entry<'a>(
        &mut self,
        unit: Unit<'a, '_>,
        node: Node<'a, '_, '_>,
        mut function: Option<usize>,
        outer: &[Range<u64>],
    ) -> Option<()> {
        let (entry, block) = (node.entry().clone(), code_of(unit, node.entry()));
        let mut scope = outer;
        match (entry.tag(), &block[..]) {
            (DW_TAG_subprogram, [code]) if is_based_on_frame(unit, &entry) => {
                let is_main =
                    entry.attr(DW_AT_main_subprogram).is_some() || name_of(unit, &entry) == "main";
                (function, scope) = (Some(self.functions.len()), &[]);
                self.functions.push(Function {
                    code: code.clone(),
                    is_main,
                    variables: Vec::new(),
                });
            }
            (DW_TAG_subprogram, _) => function = None,
            (DW_TAG_lexical_block | DW_TAG_inlined_subroutine, [_, ..]) => scope = &block,
            // Storage association lets a buffer run on from one member to the next.
            (DW_TAG_common_block, _) => return Some(()),
            (DW_TAG_variable | DW_TAG_formal_parameter, _) => {
                match (variable(unit, &entry, scope), function) {
                    (
                        Some(
                            it @ Variable {
                                place: Place::Static(_),
                                ..
                            },
                        ),
                        _,
                    ) => self.statics.push(it),
                    (Some(it), Some(function)) => self.functions[function].variables.push(it),
                    _ => {}
                }
            }
            _ => {}
        }
        let (mut below, mut parts) = (node.children(), Vec::new());
        while let Some(child) = below.next().ok()? {
            if matches!(
                child.entry().tag(),
                DW_TAG_member | DW_TAG_inheritance | DW_TAG_subrange_type
            ) {
                parts.push(child.entry().clone());
            }
            self.read_entry(unit, child, function, scope)?;
        }
        if let Some(described) = describe_type(unit, &entry, &parts) {
            self.types.0.insert(
                TypeId(entry.offset().to_debug_info_offset(&unit.header)?.0),
                described,
            );
        }
        Some(())
    }
}

/// An attribute of an entry, or of the declaration that it completes.
fn attribute<'a>(
    unit: Unit<'a, '_>,
    entry: &Entry<'a>,
    name: DwAt,
) -> Option<AttributeValue<Reader<'a>>> {
    entry.attr_value(name).or_else(|| {
        match entry
            .attr_value(DW_AT_abstract_origin)
            .or(entry.attr_value(DW_AT_specification))?
        {
            AttributeValue::UnitRef(declaration) => {
                attribute(unit, &unit.entry(declaration).ok()?, name)
            }
            _ => None,
        }
    })
}

fn name_of<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>) -> String {
    let name = attribute(unit, entry, DW_AT_name).and_then(|it| unit.attr_string(it).ok());
    name.map_or(String::new(), |it| {
        String::from_utf8_lossy(it.slice()).into()
    })
}

fn number(entry: &Entry, name: DwAt) -> Option<usize> {
    Some(entry.attr_value(name)?.udata_value()? as usize)
}

fn type_id<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>) -> Option<TypeId> {
    match attribute(unit, entry, DW_AT_type)? {
        AttributeValue::UnitRef(offset) => {
            Some(TypeId(offset.to_debug_info_offset(&unit.header)?.0))
        }
        _ => None,
    }
}

/// Code that the linker has dropped is said to lie at 0.
fn code_of<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>) -> Vec<Range<u64>> {
    let mut ranges = unit.die_ranges(entry).ok();
    let ranges = std::iter::from_fn(|| ranges.as_mut()?.next().ok()?);
    ranges
        .filter(|it| it.begin > 1)
        .map(|it| it.begin..it.end)
        .collect()
}

fn operations<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>, name: DwAt) -> Vec<Operation<Reader<'a>>> {
    let expression = entry.attr_value(name).and_then(|it| it.exprloc_value());
    let mut operations = expression.map(|it| it.operations(unit.encoding()));
    std::iter::from_fn(|| operations.as_mut()?.next().ok()?).collect()
}

fn is_based_on_frame<'a>(unit: Unit<'a, '_>, function: &Entry<'a>) -> bool {
    operations(unit, function, DW_AT_frame_base) == [Operation::CallFrameCFA]
}

fn place<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>, name: DwAt) -> Option<Place> {
    match operations(unit, entry, name)[..] {
        [
            Operation::Address {
                address: address @ 2..,
            },
        ] => Some(Place::Static(address)),
        [Operation::FrameOffset { offset }] => Some(Place::InFrame(offset)),
        [
            Operation::FrameOffset { offset },
            Operation::Deref { size: 8, .. },
        ] => Some(Place::Behind(offset)),
        _ => None,
    }
}

fn variable<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>, scope: &[Range<u64>]) -> Option<Variable> {
    let (place, type_id) = (place(unit, entry, DW_AT_location)?, type_id(unit, entry)?);
    // An argument by reference is another function's variable, or only a part of one.
    let is_own = entry.tag() == DW_TAG_variable || !matches!(place, Place::Behind(_));
    is_own.then(|| Variable {
        name: name_of(unit, entry),
        place,
        type_id,
        scope: scope.into(),
    })
}

/// `parts` are the entry's members or dimensions.
fn describe_type<'a>(unit: Unit<'a, '_>, entry: &Entry<'a>, parts: &[Entry<'a>]) -> Option<Type> {
    let (size, inner) = (number(entry, DW_AT_byte_size), type_id(unit, entry));
    let scalar = |class, size| Type::Scalar {
        name: name_of(unit, entry),
        class,
        size,
    };
    Some(match entry.tag() {
        DW_TAG_typedef | DW_TAG_const_type | DW_TAG_volatile_type | DW_TAG_restrict_type
        | DW_TAG_atomic_type => Type::Alias(inner?),
        DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => {
            Type::Pointer(inner)
        }
        DW_TAG_enumeration_type => scalar(Class::Integer, size?),
        DW_TAG_base_type => match entry.attr_value(DW_AT_encoding)? {
            AttributeValue::Encoding(DW_ATE_signed) => scalar(Class::Signed, size?),
            AttributeValue::Encoding(DW_ATE_unsigned) => scalar(Class::Unsigned, size?),
            AttributeValue::Encoding(DW_ATE_boolean) => scalar(Class::Integer, size?),
            AttributeValue::Encoding(DW_ATE_float) => scalar(Class::Real, size?),
            AttributeValue::Encoding(DW_ATE_complex_float) => scalar(Class::Complex, size?),
            // Characters may be the storage of anything.
            _ => Type::Unknown(size),
        },
        // Fortran's allocatable and pointer arrays, whose descriptors begin with an address.
        DW_TAG_array_type if entry.attr(DW_AT_data_location).is_some() => Type::Pointer(inner),
        DW_TAG_array_type if entry.attr(DW_AT_GNU_vector).is_none() => Type::Array {
            element: inner?,
            lengths: parts.iter().map(|it| length_of(unit, it)).collect(),
        },
        DW_TAG_structure_type | DW_TAG_class_type => {
            let stored = parts
                .iter()
                .filter(|it| it.attr(DW_AT_declaration).is_none());
            let member = |it: &Entry<'a>| {
                let offset = number(it, DW_AT_data_member_location)
                    .filter(|_| it.attr(DW_AT_bit_size).is_none());
                offset.zip(type_id(unit, it))
            };
            match (size, stored.map(member).collect()) {
                (Some(size), Some(members)) => Type::Record { size, members },
                _ => Type::Unknown(size),
            }
        }
        DW_TAG_union_type | DW_TAG_string_type => Type::Unknown(size),
        _ => return None,
    })
}

fn length_of<'a>(unit: Unit<'a, '_>, dimension: &Entry<'a>) -> Length {
    let mut top = unit.entries();
    let language = top
        .next_dfs()
        .ok()
        .flatten()
        .and_then(|it| it.attr_value(DW_AT_language));
    let default = match language {
        Some(AttributeValue::Language(
            DW_LANG_Fortran77 | DW_LANG_Fortran90 | DW_LANG_Fortran95 | DW_LANG_Fortran03
            | DW_LANG_Fortran08,
        )) => 1,
        _ => 0,
    };
    let bound = |name| {
        dimension
            .attr_value(name)
            .map(|it| it.udata_value().map(|it| it as i64).or(it.sdata_value()))
    };
    match (
        bound(DW_AT_lower_bound).unwrap_or(Some(default)),
        bound(DW_AT_upper_bound).flatten(),
        place(unit, dimension, DW_AT_upper_bound),
    ) {
        (Some(first), Some(last), _) if last >= first => Length::Fixed((last - first) as usize + 1),
        (Some(0), _, Some(Place::Behind(last))) => Length::AfterLast(last),
        _ => number(dimension, DW_AT_count).map_or(Length::Unknown, Length::Fixed),
    }
}
