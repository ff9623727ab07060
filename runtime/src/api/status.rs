//! Statuses (MPI 4.1 sections 3.2.5, 5.1.11, 13.3 and 19.3.5).

use super::prelude::*;

fn read(status: In<Status>) -> Result<Status> {
    ensure!(
        status.address() != 1,
        INVALID_ARGUMENT,
        "the status is MPI_STATUS_IGNORE"
    );
    status.get()
}

fn change(status: Out<Status>, change: impl FnOnce(&mut Status)) -> Result<()> {
    let mut value = read(status.read_only())?;
    change(&mut value);
    status.set(value)
}

fn set_count(out: IntegerOut, count: Option<usize>) -> Result<()> {
    count.map_or_else(|| out.set(UNDEFINED), |count| out.set(count))
}

entry! {
    fn MPI_Get_count(objects, status: In<Status>, datatype: TypeHandle, count: IntegerOut) {
        let (bytes, size) = (read(status)?.bytes(), objects.datatypes.get(datatype)?.shape.size());
        set_count(count, bytes.is_multiple_of(size).then(|| bytes / size.max(1)))
    }
    fn MPI_Get_elements | MPI_Get_elements_x(objects, status: In<Status>, datatype: TypeHandle, count: IntegerOut) {
        let signature = &objects.datatypes.get(datatype)?.shape.signature;
        set_count(count, signature.prefix(read(status)?.bytes()).map(|prefix| prefix.elements))
    }
    fn MPI_Status_set_elements | MPI_Status_set_elements_x(objects, status: Out<Status>, datatype: TypeHandle, count: Count) {
        let bytes = objects.datatypes.get(datatype)?.shape.signature.bytes_in(length(count)?);
        change(status, |it| *it = it.with_bytes(bytes))
    }
    fn MPI_Test_cancelled(_rt, status: In<Status>, flag: Out<Int>) {
        flag.set(read(status)?.cancelled().into())
    }
    fn MPI_Status_set_cancelled(_rt, status: Out<Status>, flag: Int) {
        change(status, |it| *it = it.with_cancelled(flag != 0))
    }
    fn MPI_Status_c2f | MPI_Status_f2c | MPI_Status_c2f08 | MPI_Status_f082c | MPI_Status_f2f08 | MPI_Status_f082f(
        _rt, from: In<Status>, to: Out<Status>,
    ) {
        to.set(read(from)?)
    }
}

macro_rules! fields {
    ($($field:ident: $get:ident, $set:ident;)+) => {
        entry! {$(
            fn $get(_rt, status: In<Status>, value: Out<Int>) {
                value.set(read(status)?.$field)
            }
            fn $set(_rt, status: Out<Status>, value: Int) {
                change(status, |it| it.$field = value)
            }
        )+}
    };
}

fields! {
    source: MPI_Status_get_source, MPI_Status_set_source;
    tag: MPI_Status_get_tag, MPI_Status_set_tag;
    error: MPI_Status_get_error, MPI_Status_set_error;
}
