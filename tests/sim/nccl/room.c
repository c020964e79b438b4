#include "nccl/room.h"

#include "core/call.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t room_bytes(int ranks) {
    return sizeof(room) + (size_t)ranks * WINDOWS * WINDOW_BYTES;
}

/* The descriptor stays open, since a rank may come at any time. The id's last byte is set, so that
 * one that was not passed on whole is caught. */
bool room_create(ncclUniqueId *id) {
    int file = memfd_create("simulated-nccl", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)room_bytes(MAX_RANKS)) != 0)
        return false;
    memset(id, 0, sizeof *id);
    snprintf(id->internal, sizeof id->internal, "/proc/%d/fd/%d", getpid(), file);
    id->internal[sizeof id->internal - 1] = '$';
    return true;
}

room *room_open(const ncclUniqueId *id, int ranks) {
    if (strncmp(id->internal, "/proc/", 6) != 0 || id->internal[sizeof id->internal - 1] != '$')
        sim_violation("the id did not come whole from ncclGetUniqueId");
    int file = open(id->internal, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    void *mapped = mmap(NULL, room_bytes(ranks), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void room_close(room *self, int ranks) {
    munmap(self, room_bytes(ranks));
}
