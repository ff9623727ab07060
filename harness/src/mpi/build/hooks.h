/* What the bundled runtime offers an instrumented program: see runtime/src/check/program.rs. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block {
    uintptr_t start;
    size_t length;
    bool is_freed;
};

void mpirepro_check_register(unsigned char *table, size_t length);
void mpirepro_check_register_heap(bool (*find)(uintptr_t address, struct block *found));
void mpirepro_check_access(const volatile void *address, size_t length, bool writes,
                           bool is_volatile, const void *caller);
void mpirepro_check_free(const void *address, size_t length, const void *caller);
void mpirepro_check_forget(const void *address, size_t length);
void mpirepro_check_pause(void);
bool mpirepro_check_sleep(uint64_t seconds, uint32_t nanoseconds);
uint32_t mpirepro_check_new_thread(void);
uint32_t mpirepro_check_become(uint32_t thread);
void mpirepro_check_merge_threads(void);
void mpirepro_check_release(const volatile void *object);
void mpirepro_check_acquire(const volatile void *object);

/* Whether a window or an operation's buffer has covered any of these bytes. */
bool mpirepro_is_watched(const volatile void *address, size_t length);

#define CALLER __builtin_return_address(0)

/* A new thread may have the stack, and so the thread-local storage, of one that has ended. */
static inline void forget_stack(void) {
    pthread_attr_t attributes;
    void *stack;
    size_t length;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &stack, &length) == 0)
        mpirepro_check_forget(stack, length);
    pthread_attr_destroy(&attributes);
}

/* Begins the function to which the linker sends the program's calls of `name`. The harness passes
 * --wrap for the first argument of each line that starts with WRAP. */
#define WRAP(name, type, parameters) \
    type __real_##name parameters;   \
    type __wrap_##name parameters

/* Runs one statement before the real function, and one after it. */
#define WRAP_VALUE(name, type, parameters, arguments, before, after) \
    WRAP(name, type, parameters) {                                   \
        before;                                                      \
        type result = __real_##name arguments;                       \
        after;                                                       \
        return result;                                               \
    }

#define WRAP_VOID(name, parameters, arguments, before, after) \
    WRAP(name, void, parameters) {                            \
        before;                                               \
        __real_##name arguments;                              \
        after;                                                \
    }
