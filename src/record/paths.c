#include "record/paths.h"

#include "base/alloc.h"
#include "base/text.h"
#include "input/byte_stream.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file such as n1.json.sha256 is only about the result file that it is named after. */
#define COMPANIONS "md5,sha1,sha256,sha512,sig,lock,log,err"

typedef struct walk {
    path_list *files;
    /* This maps the device and inode of each file and folder so far to its place in the list, so
     * that a loop of links ends. */
    json_t *seen;
    size_t first;  /* where the files of the present path begin in the list */
    bool overlaps; /* The present path leads to something that an earlier one did. */
} walk;

bool path_says_json(const char *path) {
    const char *slash = strrchr(path, '/'), *dot = strchr(slash ? slash : path, '.');
    return dot && strcasestr(dot, "json") && text_find(COMPANIONS, strrchr(dot, '.') + 1) < 0;
}

status path_refuse_folder(const char *path) {
    return fail(STATUS_USAGE, "%s: the folder holds no .json file, and no results by another name",
                path);
}

void path_list_add(path_list *self, const char *path, path_kind kind) {
    self->items = xgrow((void *)self->items, self->count, sizeof *self->items);
    self->kinds = xgrow(self->kinds, self->count, sizeof *self->kinds);
    self->kinds[self->count] = kind;
    self->items[self->count++] = xstrdup(path);
}

/* Returns the place in the list at which it was first seen, or -1 if that is now. */
static int64_t visit(walk *self, const struct stat *facts) {
    char identity[48];
    snprintf(identity, sizeof identity, "%llx:%llx", (unsigned long long)facts->st_dev,
             (unsigned long long)facts->st_ino);
    int64_t place = props_int(self->seen, identity, -1);
    if (place < 0)
        props_set_int(self->seen, identity, (int64_t)self->files->count);
    else if ((size_t)place < self->first)
        self->overlaps = true;
    return place;
}

/* A file that is listed twice is held to the stricter of its two kinds. */
static void add_file(walk *self, const char *path, const struct stat *facts, path_kind kind) {
    int64_t place = visit(self, facts);
    if (place < 0)
        path_list_add(self->files, path, kind);
    else if (kind < self->files->kinds[place])
        self->files->kinds[place] = kind;
}

static int is_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Returns false, with errno set, if the folder cannot be listed. */
static bool add_folder(walk *self, const char *folder, const struct stat *own) {
    if (visit(self, own) >= 0)
        return true;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_entry, versionsort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = xformat("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
        struct stat facts;
        if (*name == '.')
            path_list_add(self->files, path, PATH_HIDDEN);
        else if (stat(path, &facts) != 0 ||
                 (S_ISDIR(facts.st_mode) && !add_folder(self, path, &facts)))
            path_list_add(self->files, path, PATH_RESULTS);
        else if (S_ISREG(facts.st_mode))
            add_file(self, path, &facts, path_says_json(name) ? PATH_RESULTS : PATH_UNKNOWN);
        else if (!S_ISDIR(facts.st_mode))
            add_file(self, path, &facts, PATH_SPECIAL);
        free(path);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
    return count >= 0;
}

static status add_path(walk *self, const char *path) {
    path_list *files = self->files;
    struct stat facts;
    self->first = files->count;
    self->overlaps = false;
    if ((path_is_standard_input(path) ? fstat(STDIN_FILENO, &facts) : stat(path, &facts)) != 0 ||
        (S_ISDIR(facts.st_mode) && !add_folder(self, path, &facts)))
        return fail(STATUS_USAGE, "%s: %s", path, strerror(errno));
    if (!S_ISDIR(facts.st_mode)) {
        add_file(self, path, &facts, PATH_RESULTS);
    } else if (!self->overlaps) {
        if (files->count == self->first)
            return path_refuse_folder(path);
        files->folders = xgrow(files->folders, files->folder_count, sizeof *files->folders);
        files->folders[files->folder_count++] =
            (path_folder){xstrdup(path), self->first, files->count};
    }
    return STATUS_OK;
}

status path_list_expand(path_list *self, const json_t *paths) {
    walk state = {.files = self, .seen = json_object()};
    status outcome = STATUS_OK;
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(paths); i++)
        outcome = add_path(&state, json_string_value(json_array_get(paths, i)));
    json_decref(state.seen);
    return outcome;
}

void path_list_clear(path_list *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    for (size_t i = 0; i < self->folder_count; i++)
        free(self->folders[i].path);
    free((void *)self->items);
    free(self->kinds);
    free(self->folders);
    *self = (path_list){0};
}
