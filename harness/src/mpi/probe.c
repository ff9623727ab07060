/* Says which MPI library it is linked to. With an argument it also joins a job, and says how
 * large the world is. The argument is the seconds that MPI_Finalize may take, or 0 for any. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, major, minor;
    Dl_info library;

    if (argc > 1) {
        int one = 1, ranks = 0;
        MPI_Init(&argc, &argv);
        MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        printf("probe world: %d\n", ranks);
    }
    if (dladdr(dlsym(RTLD_NEXT, "PMPI_Init"), &library))
        printf("probe library: %s\n", library.dli_fname);
    if (argc > 1) {
        fflush(stdout);
        alarm(atoi(argv[1]));
        return MPI_Finalize();
    }

    MPI_Get_version(&major, &minor);
    MPI_Get_library_version(text, &length);
    printf("probe standard: %d.%d\n%s\n", major, minor, text);
    return 0;
}
