/* Expands the files and folders that a user names into a list of files to load. */
#pragma once

#include "base/props.h"

typedef enum path_kind {
    /* It was named by the user, or its name says JSON. All that it holds must be results. */
    PATH_RESULTS,
    /* It lies in a folder, and only its content can tell whether it holds results. */
    PATH_UNKNOWN,
    /* These two lie in a folder, and are never opened. */
    PATH_HIDDEN,
    PATH_SPECIAL, /* a pipe, a device or a socket */
} path_kind;

/* A named folder, and the files of the list that came from it. */
typedef struct path_folder {
    char *path;
    size_t first, end;
} path_folder;

/* The list owns its paths, which need not be UTF-8. Start it zeroed. */
typedef struct path_list {
    char **items;
    size_t count;
    path_kind *kinds; /* for each item */
    /* These must each hold a result. A folder that shares files with an earlier path is left out.
     */
    path_folder *folders;
    size_t folder_count;
} path_list;

/* Appends the files that a JSON list of paths names, where "-" is standard input. A folder gives
 * everything below it, in natural order, but a hidden folder is listed and not entered. A file that
 * is named twice is listed once. An entry that cannot be opened is listed too, so that loading
 * reports it. It is a usage error if a named path does not exist, or if a named folder is empty. */
MUST_CHECK status path_list_expand(path_list *self, const json_t *paths);
void path_list_add(path_list *self, const char *path, path_kind kind);
void path_list_clear(path_list *self);

/* Tells whether an extension of the file has "json" in it, as in n1.ndjson and n1.JSON.1.gz. That
 * does not count for a companion such as n1.json.sha256. */
bool path_says_json(const char *path);
/* Gives the usage error for a folder without results. */
MUST_CHECK status path_refuse_folder(const char *path);
