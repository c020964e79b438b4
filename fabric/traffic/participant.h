/* One rank of a traffic: its buffers, and the tasks that its own thread does with them. */
#pragma once

#include "fabric/collective/collective.h"
#include "fabric/traffic/traffic.h"

/* What all the ranks of a process share. It changes only between tasks. */
typedef struct traffic_config {
    const placement *placed;
    communicator *communicator;
    collective_op op;
    size_t count; /* elements of one block */
    size_t most_repeats, repeats;
    uint64_t key; /* of the round's data */
} traffic_config;

/* The owner sets the first group of fields and zeroes the rest. */
typedef struct participant {
    rank_slot slot;
    const traffic_config *config;
    device *device;
    int core_slot;             /* its place among the ranks that share its cores */
    int send_to, receive_from; /* ranks of the communicator, or NOBODY */

    stream *stream;
    endpoint *endpoint;
    void *scratch; /* for the tally of a check, and then for the untimed operations */
    void *inputs, *outputs;
    uint64_t free_bytes; /* on its device, while it has no inputs and outputs */
    traffic_report report;
} participant;

/* Returns how many operations of the configured size a round may have on this rank. */
size_t participant_most_repeats(const participant *self);

/* Tasks that involve no other rank, in the order of their first use. */
status participant_open(rank_slot *slot);
status participant_make_room(rank_slot *slot);  /* frees the inputs and outputs */
status participant_check_room(rank_slot *slot); /* allocates nothing */
status participant_allocate(rank_slot *slot);
status participant_write(rank_slot *slot);
status participant_close(rank_slot *slot);

/* Tasks for all ranks at once. */
status participant_connect(rank_slot *slot);
status participant_run(rank_slot *slot); /* times and checks a round, and writes the report */
/* Every rank must do this before any closes, because the others may be reading its buffers. */
status participant_disconnect(rank_slot *slot);
