#include "record/load.h"

#include "base/alloc.h"
#include "base/units.h"
#include "record/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void run_list_add(run_list *self, run *taken) {
    self->items = xresize((void *)self->items, self->count + 1, sizeof *self->items);
    self->items[self->count++] = taken;
}

void run_list_clear(run_list *self) {
    for (size_t i = 0; i < self->count; i++)
        run_destroy(self->items[i]);
    free((void *)self->items);
    *self = (run_list){0};
}

static status fail_by_errno(void) {
    char buffer[128];
    return fail(STATUS_USAGE, "%s", strerror_r(errno, buffer, sizeof buffer));
}

static status check_file(const struct stat *facts) {
    if (!S_ISREG(facts->st_mode))
        return fail(STATUS_USAGE, "it is not a regular file");
    if ((size_t)facts->st_size > LOAD_MAX_BYTES)
        return fail(STATUS_USAGE, "it is larger than the limit of %s",
                    format_bytes(LOAD_MAX_BYTES).text);
    return STATUS_OK;
}

static status parse_file_text(const char *text, size_t length, json_t **root) {
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return fail(STATUS_USAGE, "it is UTF-16; save it as UTF-8");
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (mark + strspn(text + mark, " \t\r\n") == length)
        return fail(STATUS_USAGE, "it is empty");
    return parse_json(text + mark, length - mark, root);
}

static status parse_descriptor(int descriptor, json_t **root) {
    struct stat facts;
    status outcome = fstat(descriptor, &facts) == 0 ? check_file(&facts) : fail_by_errno();
    if (outcome != STATUS_OK)
        return outcome;
    size_t size = (size_t)facts.st_size, length = 0;
    char *text = xmalloc(size + 1);
    for (ssize_t got = 1; outcome == STATUS_OK && got && length < size;) {
        got = read(descriptor, text + length, size - length);
        if (got > 0)
            length += (size_t)got;
        else if (got < 0 && errno != EINTR)
            outcome = fail_by_errno();
    }
    text[length] = '\0';
    if (outcome == STATUS_OK)
        outcome = parse_file_text(text, length, root);
    free(text);
    return outcome;
}

static status parse_file(const char *path, json_t **root) {
    /* Merely opening a device can act on it, and opening a pipe can wait for ever. */
    struct stat facts;
    status outcome = stat(path, &facts) == 0 ? check_file(&facts) : fail_by_errno();
    if (outcome != STATUS_OK)
        return outcome;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return fail_by_errno();
    outcome = parse_descriptor(descriptor, root);
    close(descriptor);
    return outcome;
}

status load_file(const char *path, run_list *runs) {
    json_t *root = NULL;
    status outcome = parse_file(path, &root);
    if (outcome == STATUS_OK)
        outcome = load_document(root, runs);
    json_decref(root);
    return outcome == STATUS_OK ? outcome : fail(outcome, "%s: %s", path, error_text());
}
