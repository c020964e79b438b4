/* The memory in which a communicator's ranks meet, in one process or several. It has no name, so
 * nothing is left behind: the id says which descriptor of which process holds it. */
#pragma once

#include <nccl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_RANKS = 32, WINDOW_BYTES = 512 << 20 };

/* What a rank brings to a collective. */
typedef struct offer {
    uint64_t count, hash;
    int kind, type, reduction;
    double lag, bytes_per_second;
} offer;

/* What one rank has sent to another. The sender writes no more until the receiver has taken it. */
typedef struct mailbox {
    atomic_long sent, taken;
    uint64_t offset, bytes; /* in the sender's outbox */
    double sender_lag, receiver_lag, bytes_per_second;
} mailbox;

/* Collectives take turns with two offers and two windows: a rank can be one ahead, but not two. */
typedef struct seat {
    atomic_int ranks; /* how many it expects; 0 until it has joined */
    int gpu_id;
    uint64_t host; /* a hash of its host's name */
    atomic_long arrivals;
    offer offers[2];
    mailbox to[MAX_RANKS];
} seat;

/* A rank has two windows for collectives, and then its outbox. */
enum { OUTBOX = 2, WINDOWS };

typedef struct room {
    seat seats[MAX_RANKS];
    _Alignas(64) unsigned char windows[][WINDOWS][WINDOW_BYTES];
} room;

bool room_create(ncclUniqueId *id);
/* NULL if its maker is gone. */
room *room_open(const ncclUniqueId *id, int ranks);
void room_close(room *self, int ranks);
