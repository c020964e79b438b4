/* Expands the files and folders that a user names into a list of files to load. */
#include "base/alloc.h"
#include "record/load.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct walk {
    path_list *files;
    /* These are the device and inode of each file and folder so far, so that a loop of links
     * ends. */
    json_t *seen;
    /* This counts the files found, including repeats and folders that were listed before. */
    size_t found;
} walk;

static bool is_first_visit(walk *self, const struct stat *facts) {
    char identity[48];
    snprintf(identity, sizeof identity, "%llx:%llx", (unsigned long long)facts->st_dev,
             (unsigned long long)facts->st_ino);
    bool first = !json_object_get(self->seen, identity);
    props_set_bool(self->seen, identity, true);
    return first;
}

/* `facts` is NULL for a path that cannot be opened, which is listed so that loading reports it. */
static void add_file(walk *self, const char *path, const struct stat *facts) {
    path_list *files = self->files;
    self->found++;
    if (facts && !is_first_visit(self, facts))
        return;
    files->items = xgrow((void *)files->items, files->count, sizeof *files->items);
    files->items[files->count++] = xstrdup(path);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static bool is_json(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, ".json") == 0;
}

/* Returns false, with errno set, if the folder cannot be listed. */
static bool add_folder(walk *self, const char *folder, const struct stat *own) {
    if (!is_first_visit(self, own)) {
        self->found++;
        return true;
    }
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = xformat("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
        struct stat facts;
        bool exists = stat(path, &facts) == 0, is_folder = exists && S_ISDIR(facts.st_mode);
        if (is_folder ? !add_folder(self, path, &facts) : is_json(name))
            add_file(self, path, exists && !is_folder ? &facts : NULL);
        free(path);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
    return count >= 0;
}

static status add_path(walk *self, const char *path) {
    struct stat facts;
    size_t before = self->found;
    if (stat(path, &facts) != 0 || (S_ISDIR(facts.st_mode) && !add_folder(self, path, &facts)))
        return fail(STATUS_USAGE, "%s: %s", path, strerror(errno));
    if (!S_ISDIR(facts.st_mode))
        add_file(self, path, &facts);
    if (self->found == before)
        return fail(STATUS_USAGE, "%s: the folder holds no .json file", path);
    return STATUS_OK;
}

status path_list_expand(path_list *self, const json_t *paths) {
    walk state = {self, json_object(), 0};
    status outcome = STATUS_OK;
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(paths); i++)
        outcome = add_path(&state, json_string_value(json_array_get(paths, i)));
    json_decref(state.seen);
    return outcome;
}

void path_list_clear(path_list *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    free((void *)self->items);
    *self = (path_list){0};
}
