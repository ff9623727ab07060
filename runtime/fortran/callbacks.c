
/* The Fortran library, part 3: callbacks, which take their arguments by reference and end with an error code.
 * Operations and error handlers need no adapter. */

/* A program's procedures, and its extra state for them. */
struct callbacks {
    void (*procedures[3])();
    MPI_Aint state;
    /* The values of MPI-1's attributes are default integers. */
    bool has_short_values;
};

static struct callbacks *remember(void *first, void *second, void *third, void *state) {
    struct callbacks *callbacks = allocate(sizeof *callbacks);
    *callbacks = (struct callbacks){{first, second, third}, (MPI_Aint)state, false};
    return callbacks;
}

#define CALL_BACK(which, ...)                                                                \
    ({                                                                                       \
        int ierror = MPI_SUCCESS;                                                            \
        ((void (*)(void *, ...))callbacks->procedures[which])(__VA_ARGS__, &ierror); \
        ierror;                                                                              \
    })

static int copy_attribute(int old, int keyval, void *extra, void *value, void *copy, int *flag) {
    struct callbacks *callbacks = extra;
    MPI_Aint in = unbox(keyval, value), out = 0;
    int code = CALL_BACK(0, &old, &keyval, &callbacks->state, &in, &out, flag);
    if (*flag)
        *(void **)copy = box(callbacks->has_short_values ? (MPI_Fint)out : out);
    return code;
}

static int delete_attribute(int object, int keyval, void *value, void *extra) {
    struct callbacks *callbacks = extra;
    MPI_Aint in = unbox(keyval, value);
    return CALL_BACK(1, &object, &keyval, &in, &callbacks->state);
}

#define KEYVAL(create, is_short)                                          \
    ({                                                                    \
        struct callbacks *callbacks = remember(copy, delete, NULL, state); \
        callbacks->has_short_values = is_short;                           \
        create(copy_attribute, delete_attribute, keyval, callbacks);      \
    })

static int adapted_Keyval_create(void *copy, void *delete, int *keyval, void *state) {
    return KEYVAL(MPI_Keyval_create, true);
}

static int adapted_Comm_create_keyval(void *copy, void *delete, int *keyval, void *state) {
    return KEYVAL(MPI_Comm_create_keyval, false);
}

static int adapted_Type_create_keyval(void *copy, void *delete, int *keyval, void *state) {
    return KEYVAL(MPI_Type_create_keyval, false);
}

static int adapted_Win_create_keyval(void *copy, void *delete, int *keyval, void *state) {
    return KEYVAL(MPI_Win_create_keyval, false);
}

#define UNUSED __attribute__((unused))
#define PREDEFINED(prefix, type)                                                                                     \
    void prefix##_null_copy_fn_(UNUSED int *old, UNUSED int *keyval, UNUSED type *state, UNUSED type *in,            \
                                UNUSED type *out, int *flag, int *ierror) {                                          \
        *flag = 0, *ierror = MPI_SUCCESS;                                                                            \
    }                                                                                                                \
    void prefix##_dup_fn_(UNUSED int *old, UNUSED int *keyval, UNUSED type *state, type *in, type *out, int *flag,   \
                          int *ierror) {                                                                             \
        *out = *in, *flag = 1, *ierror = MPI_SUCCESS;                                                                \
    }                                                                                                                \
    void prefix##_null_delete_fn_(UNUSED int *object, UNUSED int *keyval, UNUSED type *value, UNUSED type *state,    \
                                  int *ierror) {                                                                     \
        *ierror = MPI_SUCCESS;                                                                                       \
    }

PREDEFINED(mpi, MPI_Fint)
PREDEFINED(mpi_comm, MPI_Aint)
PREDEFINED(mpi_type, MPI_Aint)
PREDEFINED(mpi_win, MPI_Aint)

static int query_request(void *extra, MPI_Status *status) {
    struct callbacks *callbacks = extra;
    return CALL_BACK(0, &callbacks->state, status);
}

static int free_request(void *extra) {
    struct callbacks *callbacks = extra;
    int code = CALL_BACK(1, &callbacks->state);
    free(callbacks);
    return code;
}

static int cancel_request(void *extra, int complete) {
    struct callbacks *callbacks = extra;
    return CALL_BACK(2, &callbacks->state, &complete);
}

static int adapted_Grequest_start(void *query, void *release, void *cancel, void *state, MPI_Request *request) {
    return MPI_Grequest_start(query_request, free_request, cancel_request, remember(query, release, cancel, state), request);
}

/* Only the address of this counts. */
void mpi_conversion_fn_null_(void) {}
void mpi_conversion_fn_null_c_(void) __attribute__((alias("mpi_conversion_fn_null_")));

/* A count's first bytes are its value as a default integer too. */
#define CONVERSION(name, which)                                                                                  \
    static int name(void *user, MPI_Datatype datatype, MPI_Count count, void *file, MPI_Offset at, void *extra) { \
        struct callbacks *callbacks = extra;                                                                     \
        return CALL_BACK(which, user, &datatype, &count, file, &at, &callbacks->state);                          \
    }

CONVERSION(convert_from_file, 0)
CONVERSION(convert_to_file, 1)

static int extent_in_file(MPI_Datatype datatype, MPI_Aint *extent, void *extra) {
    struct callbacks *callbacks = extra;
    return CALL_BACK(2, &datatype, extent, &callbacks->state);
}

static int adapted_Register_datarep_c(const char *name, void *read, void *write, void *extent, void *state) {
    bool reads = read != mpi_conversion_fn_null_ && read != mpi_conversion_fn_null_c_;
    bool writes = write != mpi_conversion_fn_null_ && write != mpi_conversion_fn_null_c_;
    return MPI_Register_datarep_c(name, reads ? convert_from_file : NULL, writes ? convert_to_file : NULL, extent_in_file,
                                  remember(read, write, extent, state));
}

#define adapted_Register_datarep(...) adapted_Register_datarep_c(__VA_ARGS__)

/* The Fortran library, part 4: a wrapper for each procedure, from runtime/functions.txt. */
