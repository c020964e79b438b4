#include "record/splitter.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/units.h"
#include "input/json_text.h"
#include "record/content.h"

#include <stdlib.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"
/* Every run has this key, and gemmbench writes it first. */
#define FIRST_KEY "\"schema\""

enum { BLOCK_BYTES = 1 << 16, LOOK_BEHIND = sizeof FIRST_KEY, LOOK_AHEAD = 64 };

struct splitter {
    byte_stream *input;
    /* The bytes from `start` to `end` are unused. A NUL follows them, and LOOK_BEHIND used ones are
     * kept before them. */
    char *buffer;
    size_t start, end, capacity;
    size_t line;    /* of `start` */
    size_t skipped; /* bytes since the last part */
    size_t parts;
    bool is_drained, is_finished, is_damaged;
    status_keeper trouble; /* what ended the stream early */
    size_t lists;          /* how many are open around the runs */
    size_t list_line;      /* where the outermost began */
    char *envelope;        /* the open bundle, up to its list of runs */
    size_t envelope_lists; /* `lists` within that list */
};

splitter *splitter_create(byte_stream *input) {
    splitter *self = xcalloc(1, sizeof *self);
    self->input = input;
    self->capacity = (size_t)4 * BLOCK_BYTES;
    self->buffer = memset(xmalloc(self->capacity), '\n', LOOK_BEHIND);
    self->start = self->end = LOOK_BEHIND;
    self->buffer[self->end] = '\0';
    self->line = 1;
    return self;
}

void splitter_destroy(splitter *self) {
    if (!self)
        return;
    byte_stream_close(self->input);
    free(self->envelope);
    free(self->buffer);
    free(self);
}

/* What this returns is valid until the next call of `has`. */
static char *unused(const splitter *self) {
    return self->buffer + self->start;
}

static size_t unused_count(const splitter *self) {
    return self->end - self->start;
}

static void read_block(splitter *self) {
    if (self->end + BLOCK_BYTES >= self->capacity) {
        size_t kept = LOOK_BEHIND + unused_count(self);
        memmove(self->buffer, unused(self) - LOOK_BEHIND, kept);
        self->start = LOOK_BEHIND;
        self->end = kept;
        if (2 * kept > self->capacity)
            self->buffer = xresize(self->buffer, self->capacity *= 2, 1);
    }
    size_t count = 0;
    status outcome = STATUS_OK;
    if (self->skipped > RUN_MAX_BYTES)
        outcome = fail(STATUS_USAGE, "it goes on for more than the limit of %s without a run",
                       format_bytes(RUN_MAX_BYTES).text);
    else if (unused_count(self) > RUN_MAX_BYTES)
        outcome = fail(STATUS_USAGE, "it is larger than the limit of %s for one run",
                       format_bytes(RUN_MAX_BYTES).text);
    else
        outcome = byte_stream_read(self->input, self->buffer + self->end, BLOCK_BYTES, &count);
    status_keep(&self->trouble, outcome);
    self->end += count;
    self->buffer[self->end] = '\0';
    self->is_drained = count == 0;
}

/* Reads on until `count` bytes are unused, and returns whether there are that many. */
static bool has(splitter *self, size_t count) {
    while (unused_count(self) < count && !self->is_drained)
        read_block(self);
    return unused_count(self) >= count;
}

static void advance(splitter *self, size_t count) {
    const char *at = unused(self), *end = at + count;
    for (; at < end && (at = *at == '\n' ? at : memchr(at, '\n', (size_t)(end - at))); at++)
        self->line++;
    self->start += count;
    self->skipped += count;
}

static bool mentions(const char *text, size_t length, const char *words) {
    return memmem(text, length, words, strlen(words)) != NULL;
}

bool stream_part_may_be_run(const stream_part *part) {
    return part->is_suspect || (part->text && mentions(part->text, part->length, FIRST_KEY));
}

static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Returns the last byte before `at` that is no space. There must be one. */
static const char *before(const char *at) {
    while (is_space(*--at)) {
    }
    return at;
}

/* A run may start with a brace that begins a line, unless the file has no indentation at all. It
 * may also start with its first key anywhere, except as the value of another key. */
static bool may_start_run(const char *brace) {
    const char *key = brace + 1;
    while (is_space(*key) && key < brace + LOOK_AHEAD - sizeof FIRST_KEY)
        key++;
    if (brace[-1] == '\n' && *key == '"' && key[-1] != '\n')
        return true;
    return strncmp(key, FIRST_KEY, strlen(FIRST_KEY)) == 0 && brace[-1 - (brace[-1] == ' ')] != ':';
}

/* Returns the first place in [from, to) at which a run may start, or `to`. */
static size_t find_run(splitter *self, size_t from, size_t to) {
    (void)has(self, to + LOOK_AHEAD); /* The NUL at the end of the stream stops the look ahead. */
    const char *text = unused(self);
    for (const char *brace; from < to && (brace = memchr(text + from, '{', to - from)); from++) {
        from = (size_t)(brace - text);
        if (may_start_run(brace))
            return from;
    }
    return to;
}

/* Passes over damage, up to the next run. What was open around the damage is forgotten. */
static void skip_damage(splitter *self, stream_part *part) {
    self->is_damaged = true;
    self->lists = 0;
    xreplace(&self->envelope, NULL);
    for (bool found = false; !found && has(self, 1);) {
        size_t window = size_min(unused_count(self), BLOCK_BYTES);
        size_t length = find_run(self, 0, window);
        /* Without its colon, the key is more likely in a script that reads results. */
        part->is_suspect |=
            mentions(unused(self) - LOOK_BEHIND, LOOK_BEHIND + length, FIRST_KEY ":");
        advance(self, length);
        found = length < window;
    }
}

typedef enum ending { CLOSED, AT_RUNS, BROKEN, TOO_DEEP, TOO_MANY } ending;

/* Tells whether the list that opens at `at` holds the runs of a bundle. */
static bool opens_runs(splitter *self, size_t at) {
    static const char key[] = "\"runs\"";
    const char *colon = before(unused(self) + at);
    if (*colon != ':' || memcmp(before(colon) + 1 - strlen(key), key, strlen(key)) != 0)
        return false;
    size_t next = at + 1;
    while (has(self, next + 1) && is_space(unused(self)[next]))
        next++;
    return unused(self)[next] == '{' && !mentions(unused(self), at, "\"results\"");
}

/* Returns the place of the quote that ends a string, or else of the end of the line or stream. */
static size_t find_string_end(splitter *self, size_t at) {
    for (;;) {
        at += strcspn(unused(self) + at, "\"\\\n");
        char byte = unused(self)[at];
        if (byte == '"' || byte == '\n')
            return at;
        if (at < unused_count(self))
            at += 1 + (byte == '\\' && has(self, at + 2) && unused(self)[at + 1] != '\n');
        else if (!has(self, at + 1))
            return at;
    }
}

/* Follows an object from its first bracket, with `depth` levels open after that bracket. Sets
 * `length` to how far it came. */
static ending follow_object(splitter *self, int depth, size_t *length) {
    static const bool matters[256] = {[0] = true,   ['"'] = true, [','] = true, ['['] = true,
                                      [']'] = true, ['{'] = true, ['}'] = true};
    size_t commas = 0, containers = 1;
    bool may_be_bundle = !self->envelope;
    for (size_t at = 1;; at++) {
        const char *text = unused(self);
        while (!matters[(unsigned char)text[at]])
            at++;
        *length = at;
        switch (text[at]) {
        case '"':
            *length = at = find_string_end(self, at + 1);
            if (unused(self)[at] != '"')
                return BROKEN;
            break;
        case ',':
            if (++commas + containers > RUN_MAX_VALUES)
                return TOO_MANY;
            break;
        case '{':
        case '[':
            if (!strchr(":,[", *before(text + at)))
                return BROKEN;
            if (++depth > JSON_TEXT_MAX_DEPTH)
                return TOO_DEEP;
            if (++containers > RUN_MAX_CONTAINERS)
                return TOO_MANY;
            if (may_be_bundle && depth == 2 && text[at] == '[' && at < BLOCK_BYTES &&
                opens_runs(self, at))
                return AT_RUNS;
            break;
        case '}':
        case ']':
            *length = at + 1;
            if (--depth == 0)
                return CLOSED;
            break;
        default: /* This NUL is in the file, or else it marks the end of what has been read. */
            if (at < unused_count(self) || !has(self, at + 1))
                return BROKEN;
            at--;
        }
    }
}

static void take_text(splitter *self, const char *prefix, size_t length, stream_part *part) {
    part->length = strlen(prefix) + length;
    part->text = xmalloc(part->length + 1);
    *(char *)mempcpy(stpcpy(part->text, prefix), unused(self), length) = '\0';
    advance(self, length);
}

/* An object that was cut short has taken in the start of what follows, so the next run is looked
 * for within it. Jansson says what is wrong with the text before that. */
static void take_broken(splitter *self, const char *prefix, ending how, size_t length,
                        stream_part *part) {
    length = find_run(self, 1, size_min(length + 1, unused_count(self)));
    part->is_suspect = self->parts == 0 || mentions(unused(self), length, FIRST_KEY);
    if (how == BROKEN) {
        take_text(self, prefix, (size_t)(before(unused(self) + length) + 1 - unused(self)), part);
    } else {
        part->problem = how == TOO_DEEP ? xformat(JSON_TEXT_TOO_DEEP, JSON_TEXT_MAX_DEPTH)
                                        : xformat("it is past the limit for one run of %d values, "
                                                  "or of %d objects and lists",
                                                  RUN_MAX_VALUES, RUN_MAX_CONTAINERS);
        part->length = length;
        advance(self, length);
    }
    skip_damage(self, part);
}

static void open_list(splitter *self) {
    if (self->lists++ == 0)
        self->list_line = self->line;
}

/* Takes an object, or the rest of a bundle from the end of its runs. Returns false if it only found
 * the start of a bundle. */
static bool take_object(splitter *self, stream_part *part) {
    bool ends_bundle = *unused(self) == ']';
    const char *prefix = ends_bundle ? self->envelope : "";
    size_t length;
    ending how = follow_object(self, 1, &length);
    if (how == AT_RUNS) {
        open_list(self);
        self->envelope = xformat("%.*s", (int)length + 1, unused(self));
        self->envelope_lists = self->lists;
        advance(self, length + 1);
        return false;
    }
    if (how == BROKEN && length == unused_count(self) && self->trouble.first != STATUS_OK) {
        self->start = self->end; /* The trouble is reported in its place. */
        return false;
    }
    self->skipped = 0;
    if (how != CLOSED) {
        take_broken(self, prefix, how, length, part);
        return true;
    }
    take_text(self, prefix, length, part);
    part->is_envelope = ends_bundle;
    if (ends_bundle) {
        xreplace(&self->envelope, NULL);
        self->lists--;
    }
    return true;
}

/* Returns false for the end of a list whose start was forgotten. */
static bool take_junk(splitter *self, stream_part *part) {
    bool is_leftover = self->is_damaged && *unused(self) == ']';
    bool is_binary = memchr(unused(self), '\0', size_min(unused_count(self), CONTENT_HEAD_BYTES));
    char *problem =
        *unused(self) == '[' ? xformat(JSON_TEXT_TOO_DEEP, JSON_TEXT_MAX_DEPTH)
        : self->lists
            ? xstrdup("not a gemmbench result file: its list holds something other than runs")
            : xformat("it is not valid JSON: line %zu has %s outside any object", self->line,
                      is_binary ? "binary data" : "text");
    size_t earlier = self->skipped;
    skip_damage(self, part);
    part->length = self->skipped - earlier;
    if (is_leftover && !part->is_suspect)
        free(problem);
    else
        part->problem = problem;
    return part->problem != NULL;
}

/* Gives the last part, if the stream did not end as it should. */
static bool take_end(splitter *self, stream_part *part) {
    self->is_finished = true;
    part->line = self->line;
    part->is_suspect = self->trouble.first != STATUS_OK || self->lists;
    if (self->trouble.first != STATUS_OK)
        part->problem = xstrdup(self->trouble.text);
    else if (self->lists)
        part->problem = xformat("it is cut short: the list that starts at line %zu does not end",
                                self->list_line);
    else if (self->parts == 0)
        part->problem = xstrdup(self->list_line ? "not a gemmbench result file: its list is empty"
                                                : "it is empty");
    return part->problem != NULL;
}

static bool take_part(splitter *self, stream_part *part) {
    while (has(self, strlen(UTF8_BOM)) || has(self, 1)) {
        const char *at = unused(self);
        /* JSON text sequences (RFC 7464) have the record separator before each text. */
        size_t gap = strspn(at, " \t\r\n,\x1e");
        *part = (stream_part){.line = self->line};
        if (gap) {
            advance(self, gap);
        } else if (strncmp(at, UTF8_BOM, strlen(UTF8_BOM)) == 0) {
            advance(self, strlen(UTF8_BOM));
        } else if (*at == '{' ||
                   (*at == ']' && self->envelope && self->lists == self->envelope_lists)) {
            if (take_object(self, part))
                return true;
        } else if (*at == '[' && self->lists < JSON_TEXT_MAX_DEPTH) {
            open_list(self);
            advance(self, 1);
        } else if (*at == ']' && self->lists) {
            self->lists--;
            advance(self, 1);
        } else if (take_junk(self, part)) {
            return true;
        }
    }
    return take_end(self, part);
}

bool splitter_next(splitter *self, stream_part *part) {
    *part = (stream_part){.line = 1};
    if (self->is_finished)
        return false;
    if (self->parts == 0) {
        (void)has(self, CONTENT_HEAD_BYTES); /* The file may be shorter. */
        part->problem =
            xstrdup(content_refusal(unused(self), unused_count(self), &part->is_suspect));
        self->is_finished = part->problem != NULL;
    }
    bool found = part->problem || take_part(self, part);
    self->parts += found;
    self->skipped = 0;
    return found;
}
