
/* The Fortran library, part 2: the buffers of mpi_f08, which may be array sections. */

/* How gfortran passes an argument of any rank, since version 8. */
struct array {
    char *base;
    ptrdiff_t offset;
    size_t element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t bytes_a_step;
    struct {
        ptrdiff_t step, lower, upper;
    } dimensions[];
};

/* As runtime/src/datatype/fortran.rs and runtime/src/api/fortran.rs have them. */
struct section {
    char *base;
    ptrdiff_t element_bytes, rank;
    struct {
        ptrdiff_t length, stride;
    } dimensions[15];
};
MPI_Datatype mpirepro_section_type(const char *call, const struct section *, MPI_Count count, MPI_Datatype);
void *mpirepro_stage_section(const struct section *, bool is_written);
void mpirepro_unstage_section(void *copy, const MPI_Request *);

static void *first_element(const struct array *array) { return buffer_address(array->base); }

/* False if the elements are adjacent. */
static bool is_section(const struct array *array, struct section *section) {
    bool has_gaps = false;
    ptrdiff_t bytes = array->element_bytes;
    ptrdiff_t unit = array->bytes_a_step > 0 ? array->bytes_a_step : bytes;
    section->base = array->base;
    section->element_bytes = bytes;
    section->rank = array->rank;
    for (int i = 0; i < array->rank; i++) {
        ptrdiff_t length = array->dimensions[i].upper - array->dimensions[i].lower + 1;
        /* Empty, or of assumed size. */
        if (length <= 0)
            return false;
        section->dimensions[i].length = length;
        section->dimensions[i].stride = array->dimensions[i].step * unit;
        has_gaps |= length > 1 && section->dimensions[i].stride != bytes;
        bytes *= length;
    }
    return has_gaps && bytes > 0;
}

/* A buffer with its count and datatype. A section becomes one element of a new datatype. */
struct typed {
    void *address;
    MPI_Count count;
    MPI_Datatype datatype;
    bool is_new;
};

static struct typed describe(const char *call, const struct array *array, MPI_Count count, MPI_Datatype datatype) {
    struct section section;
    bool needs_type = count > 0 && is_section(array, &section);
    MPI_Datatype made = needs_type ? mpirepro_section_type(call, &section, count, datatype) : MPI_DATATYPE_NULL;
    if (made == MPI_DATATYPE_NULL)
        return (struct typed){first_element(array), count, datatype, false};
    return (struct typed){array->base, 1, made, true};
}

static void forget(struct typed *buffer) {
    if (buffer->is_new)
        PMPI_Type_free(&buffer->datatype);
}

/* Any other buffer. A section is replaced by a copy, until the call or its request is complete. */
struct staged {
    void *address;
    bool is_copy;
};

static struct staged stage(const struct array *array, bool is_written) {
    struct section section;
    bool is_copy = is_section(array, &section);
    return (struct staged){is_copy ? mpirepro_stage_section(&section, is_written) : first_element(array), is_copy};
}

static void unstage(struct staged *buffer, const MPI_Request *request) {
    if (buffer->is_copy)
        mpirepro_unstage_section(buffer->address, request);
}

void mpi_sizeof_(const struct array *array, int *size, int *ierror) {
    *size = array->element_bytes;
    if (ierror)
        *ierror = MPI_SUCCESS;
}
