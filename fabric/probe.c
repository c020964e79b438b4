#include "fabric/probe.h"

#include "base/alloc.h"
#include "base/library.h"
#include "fabric/job/mpi_module.h"

status mpi_probe(char **description) {
    char version[sizeof(mpi_facts){0}.library];
    status outcome = mpi_module_load();
    if (outcome == STATUS_OK)
        outcome =
            mpi_check(mpi_calls()->version(version, sizeof version), "MPI_Get_library_version");
    if (outcome == STATUS_OK) {
        const char *path = library_path(mpi_calls());
        *description = xformat("%s, %s", version, path ? path : MPI_MODULE_FILE);
    }
    return outcome;
}
