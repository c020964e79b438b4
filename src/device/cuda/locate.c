#include "device/cuda/locate.h"

#include "base/alloc.h"
#include "base/library.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct library_search {
    const char *soname;
    void *handle;
    char refusal[ERROR_CAPACITY]; /* why the last file that was found did not load */
} library_search;

static const char *const toolkit_folders[] = {"lib64", "lib", "targets/*/lib", NULL};
static const char *const python_folders[] = {"lib*/python3*/*-packages/nvidia/*/lib",
                                             "local/lib/python3*/*-packages/nvidia/*/lib", NULL};

static char *glob_escape(const char *text) {
    char *escaped = xcalloc(2 * strlen(text) + 1, 1);
    for (char *to = escaped; *text; text++) {
        if (strchr("\\*?[", *text))
            *to++ = '\\';
        *to++ = *text;
    }
    return escaped;
}

static void search_pattern(library_search *self, const char *pattern) {
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && !self->handle; i++) {
            const char *const names[] = {found.gl_pathv[i], NULL};
            if (library_open(names, &self->handle) != STATUS_OK)
                snprintf(self->refusal, sizeof self->refusal, "%s", error_text());
        }
    globfree(&found);
}

static void search_prefix(library_search *self, const char *prefix, const char *const *folders) {
    if (!prefix || !*prefix)
        return;
    char *escaped = glob_escape(prefix);
    for (; *folders && !self->handle; folders++) {
        char *pattern = xformat("%s/%s/%s", escaped, *folders, self->soname);
        search_pattern(self, pattern);
        free(pattern);
    }
    free(escaped);
}

/* Returns the installation prefix of the first python3 on PATH, which is how containers activate an
 * environment. That program is a symbolic link that leads out of the environment, so it is not
 * resolved. Relative entries of PATH are skipped, because libraries must not be loaded from the
 * current folder. */
static char *python_prefix(void) {
    const char *entry = getenv("PATH");
    while (entry && *entry) {
        int length = (int)strcspn(entry, ":");
        char *program = xformat("%.*s/python3", length, entry);
        bool found = entry[0] == '/' && access(program, X_OK) == 0;
        free(program);
        if (found)
            return xformat("%.*s/..", length, entry);
        entry += length + (entry[length] == ':');
    }
    return NULL;
}

static void search_everywhere(library_search *self) {
    if (library_open((const char *const[]){self->soname, NULL}, &self->handle) == STATUS_OK)
        return;
    if (!self->refusal[0])
        snprintf(self->refusal, sizeof self->refusal, "%s", error_text());
    const char *home = getenv("CUDA_HOME");
    if (!home)
        home = getenv("CUDA_PATH");
    search_prefix(self, home ? home : "/usr/local/cuda", toolkit_folders);
    search_prefix(self, getenv("VIRTUAL_ENV"), python_folders);
    search_prefix(self, getenv("CONDA_PREFIX"), python_folders);
    search_prefix(self, getenv("CONDA_PREFIX"), toolkit_folders);
    char *prefix = python_prefix();
    search_prefix(self, prefix, python_folders);
    free(prefix);
}

status cuda_library_open(const char *title, const char *const *sonames, const char *remedy,
                         void **handle) {
    library_search search = {0};
    for (; *sonames && !search.handle; sonames++) {
        search.soname = *sonames;
        search_everywhere(&search);
    }
    if (!search.handle)
        return fail(STATUS_FAILED,
                    "cannot load %s from the loader's path, CUDA_HOME or the Python environment "
                    "(%s); %s",
                    title, search.refusal, remedy);
    *handle = search.handle;
    return STATUS_OK;
}

/* CUDA 13 dropped Volta. */
int cuda_library_major(int driver_version, int capability) {
    return driver_version >= 13000 && capability >= 75 ? 13 : 12;
}
