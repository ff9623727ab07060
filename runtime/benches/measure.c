/* measure launch|operations|fences|files. Rank 0 prints lines of "NAME<tab>VALUE", where lower is better.
 * Where data passes between two cores, the line goes on with their distance before and after. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, BATCHES = 7, FILE_BATCHES = 5, EPOCHS = 1000, LIMIT_SECONDS = 60 };
enum Operation { PUT, GET, ACCUMULATE, FETCH, PING_PONG, MEMCPY };

static const char *const FLAVORS[] = {"allocated", "created"};
static const double BATCH_SECONDS = 0.004;
static const double FENCE_SECONDS = 1;

static int rank, size;
static long *origin, *result, *memory, *baton;
static MPI_Win win;

static long *zeroed(void)
{
    return memset(aligned_alloc(4096, MEBIBYTE), 0, MEBIBYTE);
}

static void open_window(int created, int bytes)
{
    if (created) {
        memory = zeroed();
        MPI_Win_create(memory, bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    } else {
        MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
        memset(memory, 0, bytes);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static double time_batch(enum Operation operation, int count, int repeats)
{
    double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++) {
        if (operation == PUT) {
            MPI_Put(origin, count, MPI_LONG, 1, 0, count, MPI_LONG, win);
        } else if (operation == GET) {
            MPI_Get(result, count, MPI_LONG, 1, 0, count, MPI_LONG, win);
        } else if (operation == ACCUMULATE) {
            MPI_Accumulate(origin, count, MPI_LONG, 1, 0, count, MPI_LONG, MPI_SUM, win);
        } else if (operation == FETCH && count == 1) {
            MPI_Fetch_and_op(origin, result, MPI_LONG, 1, 0, MPI_SUM, win);
        } else if (operation == FETCH) {
            MPI_Get_accumulate(origin, count, MPI_LONG, result, count, MPI_LONG, 1, 0, count, MPI_LONG, MPI_SUM, win);
        } else if (operation == MEMCPY) {
            memcpy(result, origin, count * sizeof(long));
            __asm__ volatile("" ::: "memory");
            continue;
        } else {
            if (rank == 0)
                MPI_Send(origin, count, MPI_LONG, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(result, count, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == 1)
                MPI_Send(origin, count, MPI_LONG, 0, 0, MPI_COMM_WORLD);
            continue;
        }
        MPI_Win_flush(1, win);
    }
    double seconds = MPI_Wtime() - start;
    if (operation == PING_PONG)
        MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median over batches, after batches of growing length have warmed everything up. */
static double microseconds(enum Operation operation, int count)
{
    double seconds[BATCHES];
    int repeats = 1;
    time_batch(operation, count, 4);
    while (time_batch(operation, count, repeats) < BATCH_SECONDS)
        repeats *= 2;
    for (int i = 0; i < BATCHES; i++)
        seconds[i] = time_batch(operation, count, repeats);
    qsort(seconds, BATCHES, sizeof *seconds, ascending);
    return 1e6 * seconds[BATCHES / 2] / repeats;
}

/* The nanoseconds in which a cache line passes between the two ranks. On a processor made of several
 * dies it depends on where they run, and a virtual machine's cores move every few seconds. */
static double distance(void)
{
    enum { TRIPS = 200 };
    static long turn;
    double best = 1;
    /* The loop makes no progress for the other rank, which may still be waiting for a lock. */
    MPI_Barrier(MPI_COMM_WORLD);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int trip = 0; trip < TRIPS; trip++, turn += 2) {
            for (int spins = 1; __atomic_load_n(baton, __ATOMIC_ACQUIRE) != turn + rank; spins++)
                if (spins % 10000 == 0)
                    sched_yield();
            __atomic_store_n(baton, turn + rank + 1, __ATOMIC_RELEASE);
        }
        double seconds = MPI_Wtime() - start;
        best = seconds < best ? seconds : best;
    }
    return 1e9 * best / (2 * TRIPS);
}

static void report(const char *name, enum Operation operation, int count, int crosses_cores)
{
    double before = distance(), time = 0;
    if (operation == PING_PONG)
        time = microseconds(operation, count) / 2;
    else if (rank == 0)
        time = microseconds(operation, count);
    double after = distance();
    if (rank == 0 && crosses_cores)
        printf("%s (us)\t%g\t%g\t%g\n", name, time, before, after);
    else if (rank == 0)
        printf("%s (us)\t%g\n", name, time);
}

static void operations(void)
{
    const int counts[] = {1, MEBIBYTE / sizeof(long)};
    const char *const lengths[] = {"8 B", "1 MiB"};
    const char *const names[][4] = {{"put", "get", "accumulate", "fetch_and_op"},
                                    {"put", "get", "accumulate", "get_accumulate"}};
    char name[64];
    MPI_Win shared;
    MPI_Aint bytes;
    int unit;
    MPI_Win_allocate_shared(4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &baton, &shared);
    *baton = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_shared_query(shared, 0, &bytes, &unit, &baton);
    origin = zeroed();
    result = zeroed();
    for (int created = 0; created < 2; created++) {
        open_window(created, MEBIBYTE);
        if (rank == 0)
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        for (int large = 0; large < 2; large++)
            for (enum Operation operation = PUT; operation <= FETCH; operation++) {
                snprintf(name, sizeof name, "%s, %s, %s", names[large][operation], lengths[large], FLAVORS[created]);
                report(name, operation, counts[large], created);
            }
        if (rank == 0)
            MPI_Win_unlock(1, win);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_free(&win);
    }
    report("ping-pong, 8 B, one way", PING_PONG, counts[0], 1);
    report("ping-pong, 1 MiB, one way", PING_PONG, counts[1], 1);
    report("memcpy, 1 MiB, for scale", MEMCPY, counts[1], 0);
    MPI_Win_free(&shared);
}

static double time_epochs(int epochs)
{
    const long value = rank;
    double start = MPI_Wtime();
    for (int i = 0; i < epochs; i++) {
        MPI_Put(&value, 1, MPI_LONG, (rank + 1) % size, 0, 1, MPI_LONG, win);
        MPI_Win_fence(0, win);
    }
    double seconds = MPI_Wtime() - start;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

/* An MPI that spins takes minutes for the full count, so its time is scaled up from ten epochs. */
static void fences(void)
{
    for (int created = 0; created < 2; created++) {
        open_window(created, sizeof(long));
        MPI_Win_fence(0, win);
        time_epochs(2);
        double seconds = time_epochs(10) * EPOCHS / 10;
        if (seconds < FENCE_SECONDS)
            seconds = time_epochs(EPOCHS);
        if (rank == 0)
            printf("1,000 fence epochs, %d ranks, %s (ms)\t%g\n", size, FLAVORS[created], 1e3 * seconds);
        MPI_Win_free(&win);
    }
}

/* A collective write of a new file in the working folder, which the ranks share out in blocks. */
static void write_file(const char *layout, int bytes, int block)
{
    char *data = memset(malloc(bytes), rank + 1, bytes);
    double seconds[FILE_BATCHES];
    MPI_Datatype blocks;
    MPI_Type_vector(bytes / block, block, block * size, MPI_BYTE, &blocks);
    MPI_Type_commit(&blocks);
    for (int i = 0; i < FILE_BATCHES; i++) {
        MPI_File file;
        MPI_File_open(MPI_COMM_WORLD, "measure.data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
        MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        MPI_File_set_view(file, (MPI_Offset)rank * block, MPI_BYTE, blocks, "native", MPI_INFO_NULL);
        MPI_File_write_all(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds[i] = MPI_Wtime() - start;
        MPI_File_close(&file);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    qsort(seconds, FILE_BATCHES, sizeof *seconds, ascending);
    if (rank == 0)
        printf("collective file write, %s (ms)\t%g\n", layout, 1e3 * seconds[FILE_BATCHES / 2]);
    MPI_Type_free(&blocks);
    free(data);
}

static void files(void)
{
    write_file("64 KiB a rank, contiguous", MEBIBYTE / 16, MEBIBYTE / 16);
    write_file("1 MiB a rank, contiguous", MEBIBYTE, MEBIBYTE);
    write_file("32 MiB a rank, contiguous", 32 * MEBIBYTE, 32 * MEBIBYTE);
    write_file("64 KiB a rank, in blocks of 64 B", MEBIBYTE / 16, 64);
    write_file("1 MiB a rank, in blocks of 64 B", MEBIBYTE, 64);
    write_file("32 MiB a rank, in blocks of 4 KiB", 32 * MEBIBYTE, 4096);
}

static void launch(void)
{
    static long cell;
    char line[128];
    long kibibytes = 0;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_free(&win);
    FILE *status = rank == 0 ? fopen("/proc/self/status", "r") : NULL;
    while (status && fgets(line, sizeof line, status))
        if (sscanf(line, "VmHWM: %ld", &kibibytes) == 1)
            printf("peak resident memory of a rank (MiB)\t%g\n", kibibytes / 1024.0);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    alarm(LIMIT_SECONDS);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!strcmp(argv[1], "operations"))
        operations();
    else if (!strcmp(argv[1], "fences"))
        fences();
    else if (!strcmp(argv[1], "files"))
        files();
    else
        launch();
    MPI_Finalize();
    return 0;
}
