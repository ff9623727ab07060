/* The Fortran library, part 1: arguments that gfortran and C pass differently. */
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Begins a procedure's definition. A profiling layer may replace it, and call its other name. */
#define PROCEDURE(result, name, parameters)                            \
    result name parameters __attribute__((weak, alias("p" #name))); \
    result p##name parameters

/* The common block of mpif.h. */
struct {
    MPI_Fint bottom, in_place, buffer_automatic, unweighted, weights_empty;
    MPI_F08_status status_ignore, statuses_ignore;
} mpirepro_sentinels_ __attribute__((aligned(64)));

__attribute__((constructor)) static void publish_sentinels(void) {
    MPI_F08_STATUS_IGNORE = &mpirepro_sentinels_.status_ignore;
    MPI_F08_STATUSES_IGNORE = &mpirepro_sentinels_.statuses_ignore;
    MPI_F_STATUS_IGNORE = (MPI_Fint *)MPI_F08_STATUS_IGNORE;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)MPI_F08_STATUSES_IGNORE;
}

static void *allocate(size_t bytes) {
    void *block = malloc(bytes + 1);
    if (!block)
        abort();
    return block;
}

static void *buffer_address(void *buffer) {
    if (buffer == &mpirepro_sentinels_.bottom)
        return MPI_BOTTOM;
    if (buffer == &mpirepro_sentinels_.in_place)
        return MPI_IN_PLACE;
    return buffer == &mpirepro_sentinels_.buffer_automatic ? MPI_BUFFER_AUTOMATIC : buffer;
}

static MPI_Status *status_address(void *status) {
    return status == MPI_F_STATUS_IGNORE || status == MPI_F_STATUSES_IGNORE ? MPI_STATUS_IGNORE : status;
}

static int *weights_address(int *weights) {
    if (weights == &mpirepro_sentinels_.unweighted)
        return MPI_UNWEIGHTED;
    return weights == &mpirepro_sentinels_.weights_empty ? MPI_WEIGHTS_EMPTY : weights;
}

static void count_from_one(int code, int *indices, int count) {
    for (int i = 0; i < count && (code == MPI_SUCCESS || code == MPI_ERR_IN_STATUS); i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

/* Strings are padded with blanks. Those of an info object also lose the leading ones. */

static char *string_in(const char *text, size_t length, bool strips_leading) {
    while (length > 0 && text[length - 1] == ' ')
        length--;
    for (; strips_leading && length > 0 && *text == ' '; length--)
        text++;
    char *copy = memcpy(allocate(length), text, length);
    copy[length] = 0;
    return copy;
}

/* Holds the old text, for a call that writes none. */
static char *string_room(const char *text, size_t length) {
    char *room = memcpy(allocate(length + MPI_MAX_LIBRARY_VERSION_STRING), text, length);
    room[length] = 0;
    return room;
}

static void string_out(char *room, char *text, size_t length) {
    memcpy(memset(text, ' ', length), room, strnlen(room, length));
    free(room);
}

/* In C these lengths count the NUL. */

static int adapted_Info_get_string(MPI_Info info, const char *key, int *length, char *value, int *flag) {
    int room = *length + (*length > 0), code = MPI_Info_get_string(info, key, &room, value, flag);
    if (code == MPI_SUCCESS && *flag)
        *length = room - 1;
    return code;
}

static int adapted_Session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int *length, char *name) {
    int room = *length + (*length > 0), code = MPI_Session_get_nth_pset(session, info, n, &room, name);
    if (code == MPI_SUCCESS)
        *length = room - 1;
    return code;
}

/* C sees an attribute that Fortran has set as a pointer to the integer, and Fortran sees one of C's as
 * its address (MPI 4.1 section 19.3.7). Such integers have a range of their own, which tells the two apart. */

enum { BOXES = 1 << 27 };
static MPI_Aint *boxes;

__attribute__((constructor)) static void reserve_boxes(void) {
    boxes = mmap(NULL, BOXES * sizeof *boxes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void *box(MPI_Aint value) {
    static size_t used;
    size_t next = __atomic_fetch_add(&used, 1, __ATOMIC_RELAXED);
    if (boxes == MAP_FAILED || next >= BOXES)
        abort();
    boxes[next] = value;
    return &boxes[next];
}

static MPI_Aint unbox(int keyval, void *value) {
    bool is_predefined = keyval >= MPI_TAG_UB && keyval <= MPI_WIN_MODEL;
    if (keyval == MPI_WIN_SIZE || (uintptr_t)value - (uintptr_t)boxes < BOXES * sizeof *boxes)
        return *(MPI_Aint *)value;
    return is_predefined && keyval != MPI_WIN_BASE ? *(int *)value : (MPI_Aint)value;
}

void mpi_f_sync_reg_(void *buffer) { (void)buffer; }
void mpi_pcontrol_(const int *level) { MPI_Pcontrol(*level); }
