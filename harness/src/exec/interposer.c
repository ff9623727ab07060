/* The call interposer, preloaded into every rank. It notes which MPI call each thread is in and how
 * many have completed, in a table that the supervisor reads.
 *
 * It includes no mpi.h. Every argument of the wrapped calls is an integer or a pointer, so one
 * wrapper that passes on 14 words suits every MPI's ABI, in C and in Fortran. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* interposer.rs reads these layouts. */
enum exit_kind { RUNNING, OWN_EXIT, LIBRARY_EXIT, ABORT };
enum role { PLAIN, POLL, FINALIZE, ABORTS };

struct slot {
    uint64_t completed, empty_polls;
    int32_t pid, tid, rank;
    int32_t call;       /* 0 outside MPI */
    int32_t empty_poll; /* the last call, if it was a test or probe that found nothing */
    int32_t finalized, exit_kind, status;
    char padding[16];
};

struct table {
    uint32_t processes, threads;
    char library[4088];
    struct slot slots[];
};

struct call {
    const char *symbol;
    int32_t number;
    enum role role;
    int flag_argument;
    int fortran;
    void *next;
};

#define LOCAL static __thread __attribute__((tls_model("initial-exec")))
LOCAL volatile struct slot *mine;
LOCAL int depth;
LOCAL uint64_t random_state;

static struct table *table;
static size_t capacity;
static volatile struct slot *first;
static uintptr_t program_start, program_end;
static uint64_t delay_seed, delay_limit_ns;

static int rank_from_launcher(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (getenv(names[i]))
            return atoi(getenv(names[i]));
    return -1;
}

static void map_table(void)
{
    const char *path = getenv("MPIREPRO_CALL_TABLE");
    int file = table || !path ? -1 : open(path, O_RDWR | O_CLOEXEC);
    struct stat about;
    if (file < 0)
        return;
    if (fstat(file, &about) == 0) {
        void *mapped = mmap(NULL, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        capacity = (about.st_size - sizeof *table) / sizeof(struct slot);
        table = mapped == MAP_FAILED ? NULL : mapped;
    }
    close(file);
}

/* Launchers drop a rank's last words when they tear a job down, so ranks write to the supervisor
 * directly. The launcher's pipes stay open, since Hydra takes their end for the rank's. */
static void bypass_launcher(const char *path)
{
    int pipe = open(path, O_WRONLY);
    if (pipe < 0)
        return;
    for (int stream = 1; stream <= 2; stream++)
        if (fcntl(stream, F_DUPFD, 100) >= 0)
            dup2(pipe, stream);
    close(pipe);
}

__attribute__((constructor)) static void start(void)
{
    if (rank_from_launcher() < 0)
        return;
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* Only in the rank's first process: a wrapper script's redirections must hold. */
    const char *output = getenv("MPIREPRO_OUTPUT");
    if (output && *output) {
        bypass_launcher(output);
        *(char *)output = '\0';
    }
    map_table();
    if (table)
        __atomic_fetch_add(&table->processes, 1, __ATOMIC_RELAXED);
}

static void record_exit(enum exit_kind how, int status)
{
    if (first && first->pid == getpid() && first->exit_kind == RUNNING) {
        first->status = status;
        first->exit_kind = how;
    }
}

/* A program's signal handler may exit while a call is under way; that is not the library's doing. */
static void note_exit(int status, void *caller)
{
    int by_program = (uintptr_t)caller >= program_start && (uintptr_t)caller <= program_end;
    record_exit(depth && !by_program ? LIBRARY_EXIT : OWN_EXIT, status & 0xff);
}

static void note_return_from_main(int status, void *unused)
{
    (void)unused;
    note_exit(status, NULL);
}

void exit(int status)
{
    note_exit(status, __builtin_return_address(0));
    ((void (*)(int))dlsym(RTLD_NEXT, "exit"))(status);
    __builtin_unreachable();
}

void _exit(int status)
{
    note_exit(status, __builtin_return_address(0));
    for (;;)
        syscall(SYS_exit_group, status);
}

static int note_program(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            program_start = object->dlpi_addr + segment->p_vaddr;
            program_end = program_start + segment->p_memsz;
        }
    }
    return 1; /* The first object is the program. */
}

static void *find(const char *symbol, void *caller)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    Dl_info module;
    /* A module loaded with RTLD_LOCAL, as Python's are, has the library in a scope of its own. */
    if (!found && dladdr(caller, &module)) {
        void *handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        found = handle ? dlsym(handle, symbol) : NULL;
    }
    return found;
}

static void join_process(void *caller)
{
    const char *delay = getenv("MPIREPRO_DELAY");
    Dl_info library;
    if (delay) {
        char *rest;
        delay_seed = strtoull(delay, &rest, 10);
        delay_limit_ns = strtoull(rest, NULL, 10);
    }
    dl_iterate_phdr(note_program, NULL);
    on_exit(note_return_from_main, NULL);
    if (table && dladdr(find("PMPI_Init", caller), &library) && strlen(library.dli_fname) < sizeof table->library)
        strcpy(table->library, library.dli_fname);
}

static void join_thread(void *caller)
{
    LOCAL struct slot unwatched;
    map_table();
    size_t index = table ? __atomic_fetch_add(&table->threads, 1, __ATOMIC_RELAXED) : capacity;
    mine = index < capacity ? &table->slots[index] : &unwatched;
    mine->rank = rank_from_launcher();
    mine->tid = (int32_t)syscall(SYS_gettid);
    mine->pid = getpid();
    if (!first) {
        first = mine;
        join_process(caller);
    }
    random_state = delay_seed + 0x632be59bd9b4e019u * (uint64_t)(mine->rank + 1);
}

static uint64_t next_random(void)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return random_state >> 33;
}

/* Pauses before about one call in four, and ever more rarely after the first 4,000 calls, so that a
 * program of millions of calls still ends within its time limit. */
static void maybe_delay(void)
{
    uint64_t calls = mine->completed + mine->empty_polls;
    if (next_random() % (4 + calls / 1000) == 0) {
        uint64_t ns = (uint64_t)((double)delay_limit_ns * next_random() / 0x80000000u);
        nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
    }
}

typedef intptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, \
                   word h, word i, word j, word k, word l, word m, word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n

static int found_nothing(const struct call *call, const word *arguments)
{
    if (call->role != POLL)
        return 0;
    const int *flag = (const int *)arguments[call->flag_argument];
    return flag && *flag == 0;
}

__attribute__((noinline)) static int forward(struct call *call, void *caller, const word *w)
{
    int (*next)(PARAMETERS) = __atomic_load_n(&call->next, __ATOMIC_RELAXED);
    if (!next) {
        next = find(call->symbol, caller);
        __atomic_store_n(&call->next, next, __ATOMIC_RELAXED);
    }
    if (!next) {
        fprintf(stderr, "symbol lookup error: undefined symbol: %s\n", call->symbol);
        _exit(127);
    }
    if (!mine)
        join_thread(caller);

    /* Only the outermost call is named: bindings and callbacks make calls of their own. */
    int outermost = depth == 0;
    if (outermost && delay_limit_ns)
        maybe_delay();
    if (outermost)
        mine->call = call->number;
    if (call->role == ABORTS && outermost)
        record_exit(ABORT, call->fortran ? *(const int *)w[1] : (int)w[1]);
    depth++;
    int result = next(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]);
    depth--;
    if (!outermost)
        return result;

    if (found_nothing(call, w)) {
        mine->empty_poll = call->number;
        mine->empty_polls++;
    } else {
        mine->empty_poll = 0;
        mine->completed++;
    }
    if (call->role == FINALIZE)
        first->finalized = 1;
    mine->call = 0;
    return result;
}

#define WRAP(symbol, number, role, flag_argument, fortran)                            \
    int symbol(PARAMETERS)                                                            \
    {                                                                                 \
        static struct call call = {#symbol, number, role, flag_argument, fortran, 0}; \
        return forward(&call, __builtin_return_address(0), (const word[]){ARGUMENTS}); \
    }
