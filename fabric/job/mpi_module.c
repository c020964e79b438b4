#include "fabric/job/mpi_module.h"

#include "base/alloc.h"
#include "base/library.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define QUOTED(name) #name
#define NAME_OF(macro) QUOTED(macro)

static const mpi_module *loaded;

/* The caller frees the path. */
static status module_find(char **found) {
    static const char *const places[] = {"", "../lib/gemmbench/"};
    char *folder = realpath("/proc/self/exe", NULL);
    if (!folder)
        return fail(STATUS_FAILED, "cannot find the binary's folder: %s", strerror(errno));
    *strrchr(folder, '/') = '\0';
    char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !path; i++) {
        path = xformat("%s/%s" MPI_MODULE_FILE, folder, places[i]);
        if (access(path, F_OK) != 0)
            xreplace(&path, NULL);
    }
    status outcome = STATUS_OK;
    if (path)
        *found = path;
    else
        outcome = fail(STATUS_FAILED,
                       "MPI is out of reach: " MPI_MODULE_FILE " is neither in %s "
                       "nor in ../lib/gemmbench from there: install MPI (Debian's libopenmpi-dev) "
                       "and build again",
                       folder);
    free(folder);
    return outcome;
}

status mpi_module_load(void) {
    static const library_symbol table = {NAME_OF(MPI_MODULE_SYMBOL), 0, false};
    char *path = NULL;
    void *handle = NULL;
    status outcome = module_find(&path);
    if (outcome == STATUS_OK && library_open((const char *[]){path, NULL}, &handle) != STATUS_OK)
        outcome = fail(STATUS_FAILED,
                       "cannot load the MPI module: %s; install the MPI that it was built with "
                       "(Debian's openmpi-bin), or load its environment module",
                       error_text());
    if (outcome == STATUS_OK)
        outcome = library_bind(handle, path, &table, 1, &loaded);
    free(path);
    return outcome;
}

const mpi_module *mpi_calls(void) {
    return loaded;
}

status mpi_check(int code, const char *call) {
    if (code == 0)
        return STATUS_OK;
    char text[256];
    loaded->describe(code, text, sizeof text);
    return fail(STATUS_FAILED, "%s: %s", call, text);
}
