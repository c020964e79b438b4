#include "transfer/disk/queue.h"

#include "base/sizes.h"

#include <errno.h>
#include <string.h>

void disk_backlog_add(disk_backlog *self, disk_request *request) {
    request->issued = request->finished = 0;
    request->next = NULL;
    *(self->first ? &self->last->next : &self->first) = request;
    self->last = request;
}

bool disk_backlog_take(disk_backlog *self, size_t most, disk_piece *piece) {
    disk_request *request = self->first;
    if (!request)
        return false;
    *piece = (disk_piece){
        .request = request,
        .start = request->issued,
        .bytes = size_min(most, request->bytes - request->issued),
    };
    request->issued += piece->bytes;
    if (request->issued == request->bytes)
        self->first = request->next;
    return true;
}

char *disk_piece_memory(const disk_piece *self) {
    return self->request->memory + self->start + self->done;
}

off_t disk_piece_offset(const disk_piece *self) {
    return (off_t)(self->request->offset + self->start + self->done);
}

status disk_piece_advance(disk_piece *self, ssize_t moved, size_t alignment) {
    if (moved == -EINTR || moved == -EAGAIN)
        return STATUS_OK;
    if (moved <= 0)
        return fail(STATUS_FAILED, "%s %zu bytes at offset %lld of the file: %s",
                    self->request->write ? "writing" : "reading", self->bytes - self->done,
                    (long long)disk_piece_offset(self),
                    moved ? strerror((int)-moved) : "nothing was transferred");
    /* Direct I/O cannot resume within a sector, so a partly moved sector is moved again. */
    size_t reached = self->done + (size_t)moved, whole = reached - reached % alignment;
    self->done = whole > self->done ? whole : reached;
    return STATUS_OK;
}
