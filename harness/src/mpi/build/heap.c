/* Linked into an instrumented program. It keeps a list of the blocks that the program allocates, in which
 * the bundled runtime looks its buffers up. A freed block is held back for a while, so that no other has its address. */
#include "hooks.h"

#include <dlfcn.h>
#include <malloc.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_HELD = 1 << 14, MOST_HELD_BYTES = 32 << 20 };

static void *blocks;
static struct block *held[MOST_HELD];
static size_t oldest_held, held_count, held_bytes;

static bool is_locked;
/* The list allocates and frees too. */
static __thread bool has_lock;

static void lock(void) {
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
        syscall(SYS_sched_yield);
    has_lock = true;
}

static void unlock(void) {
    has_lock = false;
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

/* Blocks are equal if they overlap. The byte after a block counts as its own, as an allocator keeps it free. */
static int compare(const void *first, const void *second) {
    const struct block *one = first, *other = second;
    return one->start + one->length < other->start ? -1 : other->start + other->length < one->start;
}

static struct block *holder_of(uintptr_t address) {
    struct block **found = tfind(&(struct block){address, 0, false}, &blocks, compare);
    return found ? *found : NULL;
}

static bool find(uintptr_t address, struct block *found) {
    lock();
    struct block *block = holder_of(address);
    if (block)
        *found = *block;
    unlock();
    return block;
}

static void (*next_free)(void *);
static void *(*next_realloc)(void *, size_t);
void *__real_malloc(size_t), __libc_free(void *), *__libc_realloc(void *, size_t);

/* Runs before any library's constructor, which may free. */
static void find_allocator(void) {
    next_free = (void (*)(void *))dlsym(RTLD_NEXT, "free");
    next_realloc = (void *(*)(void *, size_t))dlsym(RTLD_NEXT, "realloc");
}
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = find_allocator;

__attribute__((constructor(101))) static void start(void) {
    pthread_atfork(lock, unlock, unlock);
    mpirepro_check_register_heap(find);
}

static void drop(struct block *block) {
    tdelete(block, &blocks, compare);
    next_free(block);
}

static void hold(struct block *block) {
    block->is_freed = true;
    held[(oldest_held + held_count++) % MOST_HELD] = block;
    for (held_bytes += block->length; held_count == MOST_HELD || held_bytes > MOST_HELD_BYTES; held_count--) {
        struct block *oldest = held[oldest_held++ % MOST_HELD];
        held_bytes -= oldest->length;
        next_free((void *)oldest->start);
        drop(oldest);
    }
}

/* Takes the lock, and gives the listed block that is about to be freed, if there is one. */
static struct block *lock_block(void *start) {
    lock();
    struct block *block = holder_of((uintptr_t)start);
    if (block && block->is_freed) {
        fputs("the program frees a block twice\n", stderr);
        abort();
    }
    return block && block->start == (uintptr_t)start ? block : NULL;
}

/* These two replace the allocator's own in the whole process, since a library may free the program's block. */

static void free_anywhere(void *start) {
    if (start && !has_lock) {
        struct block *block = lock_block(start);
        if (block)
            hold(block), start = NULL;
        unlock();
    }
    (next_free ? next_free : __libc_free)(start);
}

static void *realloc_anywhere(void *start, size_t length) {
    if (start && !has_lock) {
        struct block *block = lock_block(start);
        if (block)
            drop(block);
        unlock();
    }
    return (next_realloc ? next_realloc : __libc_realloc)(start, length);
}

__attribute__((weak, visibility("default"), alias("free_anywhere"))) void free(void *);
__attribute__((weak, visibility("default"), alias("realloc_anywhere"))) void *realloc(void *, size_t);

/* Freeing counts as a store. The block may then go to another thread, in an order not seen here. */
static void discard(void *block, size_t length, const void *caller) {
    if (block && mpirepro_is_watched(block, length))
        mpirepro_check_free(block, length, caller);
}

WRAP_VOID(free, (void *block), (block), discard(block, malloc_usable_size(block), CALLER), )
/* C++'s operator delete, in the form that is given the size. */
WRAP_VOID(_ZdlPvm, (void *block, size_t n), (block, n), discard(block, n, CALLER), )

/* Lists a new block, unless the program has an allocator of its own. A library may have freed the one
 * that was here before. */
static void add(void *start, size_t length) {
    if (start && mpirepro_is_watched(start, length))
        mpirepro_check_forget(start, length);
    void (*volatile in_use)(void *) = __real_free;
    struct block *block = start && in_use == free_anywhere ? __real_malloc(sizeof *block) : NULL;
    if (!block)
        return;
    *block = (struct block){(uintptr_t)start, length, false};
    lock();
    struct block **listed = tsearch(block, &blocks, compare);
    if (!listed || *listed != block)
        next_free(block);
    unlock();
}

WRAP_VALUE(malloc, void *, (size_t n), (n), , add(result, n))
WRAP_VALUE(calloc, void *, (size_t count, size_t n), (count, n), , add(result, count * n))
WRAP_VALUE(realloc, void *, (void *block, size_t n), (block, n), discard(block, malloc_usable_size(block), CALLER), add(result, n))
WRAP_VALUE(aligned_alloc, void *, (size_t alignment, size_t n), (alignment, n), , add(result, n))
WRAP_VALUE(posix_memalign, int, (void **block, size_t alignment, size_t n), (block, alignment, n), , add(result ? NULL : *block, n))
WRAP_VALUE(munmap, int, (void *block, size_t n), (block, n), mpirepro_check_forget(block, n), )
/* C++'s operator new and operator new[]. */
WRAP_VALUE(_Znwm, void *, (size_t n), (n), , add(result, n))
WRAP_VALUE(_Znam, void *, (size_t n), (n), , add(result, n))
