#include "cli/output/outputs.h"

#include "base/alloc.h"
#include "cli/output/atomic_file.h"
#include "cli/output/message.h"
#include "input/byte_stream.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct saved_file {
    char *path;
    const report_format *format;
    bool has_draft, is_spared;
    kept_file earlier; /* what the first draft replaced */
} saved_file;

struct outputs {
    const report_format *printed;
    saved_file *files;
    size_t file_count;
    bool verbose;
};

bool is_terminal(int descriptor) {
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

/* %h becomes the host's name, %t the start time as 20261230T074500Z, and %% a percent sign. */
static char *expand_path(const char *pattern, const run *record) {
    const char *host = run_host(record);
    char *path = xmalloc(strlen(pattern) * (strlen(host) + strlen(record->started)) + 1);
    char *end = path;
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'h') {
            for (const char *c = host; *c; c++)
                *end++ = (char)(*c == '/' ? '_' : *c);
            pattern++;
        } else if (pattern[0] == '%' && pattern[1] == 't') {
            for (const char *c = record->started; *c; c++)
                if (*c != '-' && *c != ':')
                    *end++ = *c;
            pattern++;
        } else {
            *end++ = *pattern;
            pattern += pattern[0] == '%' && pattern[1] == '%';
        }
    }
    *end = '\0';
    return path;
}

status outputs_open(const options *given, const run *record, outputs **opened) {
    const json_t *patterns = options_list(given, "save");
    const char *printed = options_given(given, "output") ? options_text(given, "output") : "table";
    outputs *self = xcalloc(1, sizeof *self);
    self->printed = report_format_named(printed);
    self->verbose = options_given(given, "verbose");
    self->files = xcalloc(json_array_size(patterns), sizeof *self->files);
    status outcome =
        self->printed ? STATUS_OK : fail(STATUS_USAGE, "no format is named %s", printed);
    for (size_t i = 0; outcome == STATUS_OK && i < json_array_size(patterns); i++) {
        saved_file *file = &self->files[self->file_count++];
        file->path = expand_path(json_string_value(json_array_get(patterns, i)), record);
        outcome = report_format_of_path(file->path, &file->format);
        if (outcome == STATUS_OK && atomic_file_probe(file->path) != STATUS_OK)
            outcome = fail(STATUS_USAGE, "--save: %s", error_text());
    }
    if (outcome == STATUS_OK)
        *opened = self;
    else
        outputs_close(self);
    return outcome;
}

typedef struct contents {
    const report_format *format;
    const run *const *runs;
    size_t count;
    bool verbose;
} contents;

static status write_contents(FILE *out, void *context) {
    const contents *what = context;
    return what->format->write(out, what->runs, what->count,
                               &(report_style){.verbose = what->verbose});
}

status outputs_save(const outputs *self, const run *const *runs, size_t count) {
    status_keeper first = {0};
    for (size_t i = 0; i < self->file_count; i++)
        if (!self->files[i].is_spared)
            status_keep(&first, atomic_file_write(self->files[i].path, write_contents,
                                                  &(contents){self->files[i].format, runs, count,
                                                              self->verbose}));
    return status_kept(&first);
}

static bool is_same_file(const char *path, const char *other) {
    struct stat a, b;
    return other && stat(path, &a) == 0 &&
           (path_is_standard_input(other) ? fstat(STDIN_FILENO, &b) : stat(other, &b)) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool outputs_replace(const outputs *self, const char *path) {
    for (size_t i = 0; i < self->file_count; i++)
        if (is_same_file(self->files[i].path, path))
            return true;
    return false;
}

void outputs_spare(outputs *self, const char *path) {
    for (size_t i = 0; i < self->file_count; i++)
        if (is_same_file(self->files[i].path, path)) {
            self->files[i].is_spared = true;
            say("%s is left as it was, and this run is not saved in it", self->files[i].path);
        }
}

status outputs_save_draft(outputs *self, const run *draft, bool every_format) {
    status_keeper first = {0};
    for (saved_file *file = self->files; file < self->files + self->file_count; file++) {
        if (!(every_format || file->format->is_always_drafted) || atomic_file_is_stream(file->path))
            continue;
        if (!file->has_draft)
            file->earlier = atomic_file_keep(file->path);
        file->has_draft = true;
        status_keep(&first, atomic_file_write(file->path, write_contents,
                                              &(contents){file->format, &draft, 1, self->verbose}));
    }
    return status_kept(&first);
}

/* The order is reversed, because the user may have named one file twice. */
status outputs_restore(const outputs *self) {
    status_keeper first = {0};
    for (size_t i = self->file_count; i-- > 0;)
        if (self->files[i].has_draft)
            status_keep(&first, atomic_file_restore(self->files[i].path, &self->files[i].earlier));
    return status_kept(&first);
}

table_place outputs_table_place(const outputs *self) {
    struct stat out, err;
    if (self->printed != report_format_named("table") || fstat(STDOUT_FILENO, &out) != 0 ||
        fstat(STDERR_FILENO, &err) != 0)
        return TABLE_OUT_OF_SIGHT;
    if (out.st_dev == err.st_dev && out.st_ino == err.st_ino)
        return TABLE_WITH_ERRORS;
    bool is_two_files = S_ISREG(out.st_mode) && S_ISREG(err.st_mode);
    return is_two_files || S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode) || isatty(STDOUT_FILENO)
               ? TABLE_APART
               : TABLE_OUT_OF_SIGHT;
}

status outputs_print(const outputs *self, const run *const *runs, size_t count) {
    const char *no_color = getenv("NO_COLOR");
    report_style style = {.color = is_terminal(STDOUT_FILENO) && !(no_color && *no_color),
                          .verbose = self->verbose};
    status outcome = self->printed->write(stdout, runs, count, &style);
    return outcome == STATUS_OK ? stream_finish(stdout, "standard output") : outcome;
}

void outputs_close(outputs *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->file_count; i++) {
        if (self->files[i].has_draft)
            atomic_file_forget(&self->files[i].earlier);
        free(self->files[i].path);
    }
    free(self->files);
    free(self);
}
