/* zlib's gzread is not used, because it cannot be stopped while it waits for a pipe, and because it
 * drops in silence whatever follows the last gzip member. */
#include "input/byte_stream.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "thread/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

enum { INPUT_BYTES = 16384, WAIT_MILLISECONDS = 100, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct byte_stream {
    int descriptor; /* negative for memory */
    enum { NOT_STARTED, PLAIN, IN_MEMBER, AFTER_MEMBER } state;
    z_stream zlib; /* Its input is what was read and not yet passed on, for plain bytes too. */
    unsigned char input[INPUT_BYTES];
};

bool path_is_standard_input(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

static status fail_by_errno(void) {
    char buffer[128];
    return fail(STATUS_USAGE, "%s", strerror_r(errno, buffer, sizeof buffer));
}

byte_stream *byte_stream_of(const char *bytes, size_t length) {
    byte_stream *self = xcalloc(1, sizeof *self);
    self->descriptor = -1;
    self->zlib.next_in = (const unsigned char *)bytes;
    self->zlib.avail_in = (unsigned)length;
    return self;
}

status byte_stream_open(const char *path, byte_stream **opened) {
    int descriptor;
    if (path_is_standard_input(path)) {
        descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    } else {
        /* The kind of file is checked first, because opening a device can act on it. */
        struct stat facts;
        if (stat(path, &facts) != 0)
            return fail_by_errno();
        if (!S_ISREG(facts.st_mode) && !S_ISFIFO(facts.st_mode))
            return fail(STATUS_USAGE, "it is %s, not a regular file or a pipe",
                        S_ISDIR(facts.st_mode) ? "a folder" : "a device or a socket");
        descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    }
    if (descriptor < 0)
        return fail_by_errno();
    *opened = byte_stream_of(NULL, 0);
    (*opened)->descriptor = descriptor;
    return STATUS_OK;
}

static status read_raw(const byte_stream *self, void *into, size_t capacity, size_t *count) {
    *count = 0;
    status outcome = STATUS_OK;
    while (self->descriptor >= 0 && (outcome = watchdog_check()) == STATUS_OK) {
        struct pollfd wanted = {.fd = self->descriptor, .events = POLLIN};
        int ready = poll(&wanted, 1, WAIT_MILLISECONDS);
        ssize_t length = ready > 0 ? read(self->descriptor, into, capacity) : -1;
        if (length >= 0) {
            *count = (size_t)length;
            break;
        }
        if (ready != 0 && errno != EINTR && errno != EAGAIN)
            return fail_by_errno();
    }
    return outcome;
}

/* Reads until the input holds `least` bytes, or the file ends. */
static status take_input(byte_stream *self, size_t least) {
    z_stream *zlib = &self->zlib;
    status outcome = STATUS_OK;
    for (size_t count = self->descriptor >= 0; count && zlib->avail_in < least;) {
        outcome =
            read_raw(self, self->input + zlib->avail_in, INPUT_BYTES - zlib->avail_in, &count);
        zlib->next_in = self->input;
        zlib->avail_in += (unsigned)count;
    }
    return outcome;
}

static status read_plain(byte_stream *self, char *into, size_t capacity, size_t *count) {
    if (!self->zlib.avail_in)
        return read_raw(self, into, capacity, count);
    *count = size_min(capacity, self->zlib.avail_in);
    memcpy(into, self->zlib.next_in, *count);
    self->zlib.next_in += *count;
    self->zlib.avail_in -= (unsigned)*count;
    return STATUS_OK;
}

/* What was unpacked before an error is passed on first. zlib then gives the error again. */
static status read_gzip(byte_stream *self, char *into, size_t capacity, size_t *count) {
    z_stream *zlib = &self->zlib;
    while (*count == 0) {
        status outcome = take_input(self, 1);
        if (outcome != STATUS_OK || (self->state == AFTER_MEMBER && !zlib->avail_in))
            return outcome;
        if (self->state == AFTER_MEMBER)
            require_zero(inflateReset(zlib), "inflateReset");
        zlib->next_out = (unsigned char *)into;
        zlib->avail_out = (unsigned)capacity;
        int code = inflate(zlib, Z_NO_FLUSH);
        *count = capacity - zlib->avail_out;
        self->state = code == Z_STREAM_END ? AFTER_MEMBER : IN_MEMBER;
        if (*count == 0 && code == Z_BUF_ERROR)
            return fail(STATUS_USAGE, "it is cut short: the gzip data ends early");
        if (*count == 0 && code != Z_OK && code != Z_STREAM_END)
            return fail(STATUS_USAGE, "the gzip data is damaged, or other data follows it: %s",
                        zlib->msg ? zlib->msg : zError(code));
    }
    return STATUS_OK;
}

status byte_stream_read(byte_stream *self, char *into, size_t capacity, size_t *count) {
    *count = 0;
    if (self->state == NOT_STARTED) {
        status outcome = take_input(self, 2);
        if (outcome != STATUS_OK)
            return outcome;
        bool is_gzip = self->zlib.avail_in >= 2 && memcmp(self->zlib.next_in, "\x1f\x8b", 2) == 0;
        if (is_gzip)
            require_zero(inflateInit2(&self->zlib, GZIP_WINDOW_BITS), "inflateInit2");
        self->state = is_gzip ? IN_MEMBER : PLAIN;
    }
    return (self->state == PLAIN ? read_plain : read_gzip)(self, into, capacity, count);
}

void byte_stream_close(byte_stream *self) {
    if (!self)
        return;
    if (self->state >= IN_MEMBER)
        require_zero(inflateEnd(&self->zlib), "inflateEnd");
    if (self->descriptor >= 0)
        (void)close(self->descriptor); /* Nothing was written, so nothing can be lost. */
    free(self);
}
