/* A simulated GPU: its settings, which change as it works, its clock, and what the caller holds on
 * it. Its address serves as its primary context and as its NVML handle. */
#pragma once

#include "core/call.h"
#include "core/scenario.h"

#include <stdint.h>

enum { MAX_GPUS = 16, MAX_XIDS = 32, UUID_TEXT = 48 };

/* What a scenario's changes can wait for. */
typedef enum tally {
    TALLY_SECOND,
    TALLY_PRODUCT,
    TALLY_COPY,
    TALLY_KERNEL,
    TALLY_COLLECTIVE,
    TALLY_SAMPLE,
    TALLIES
} tally;

/* Work on one engine takes turns; engines overlap. */
typedef enum engine {
    ENGINE_SM,
    ENGINE_UPLOAD,
    ENGINE_DOWNLOAD,
    ENGINE_PEER_OUT,
    ENGINE_PEER_IN,
    ENGINE_COLLECTIVE,
    ENGINES
} engine;

typedef struct gpu {
    int index, ordinal; /* in the scenario; under CUDA_VISIBLE_DEVICES, or -1 */
    json_t *settings;
    bool hang, lost; /* these settings, at hand */
    double launch_seconds;
    bool sweeps_every_word; /* in a memory test, and not only a sample of them */
    size_t next_change;
    double tallies[TALLIES];
    double fault_chances; /* see gpu_fault_is_due */
    unsigned xids[MAX_XIDS];
    int xid_count;

    int retained, sticky_error;
    bool peer_enabled[MAX_GPUS];
    uint64_t allocated;
    struct queue *default_queue;

    /* The clocks of two GPUs are unrelated. Where one waits for another, both are taken to have
     * left idleness at the same moment: their epochs. */
    double host_time, epoch, engine_free[ENGINES];
    double latest; /* the end of all work done, even if no wait on this GPU saw it */
    double unseen; /* time since the last wait that an early timer has missed */
    double real_epoch;
    long pending;
    /* Another rank's wait did this GPU's work, and its own host has not yet waited for that work.
     * Real hosts run ahead of their GPUs, so more work then continues the epoch. */
    bool advanced_by_neighbour;
    int used_queues; /* streams that have had work and are not yet destroyed */

    /* Work is anything queued but a mark. These times are real, and 0 before the first work. */
    long unfinished_work;
    double work_ended;
    double longest_idle; /* the longest gap in its work since the last product */
    double ramp_left;    /* virtual seconds for which products are still slow */
} gpu;

int gpu_count(void);
gpu *gpu_at(int index);
/* NULL unless this is the address of a GPU. */
gpu *gpu_from_handle(const void *handle);
/* NULL if there is none, as before cuInit. */
gpu *gpu_from_ordinal(int ordinal);
/* The calling thread's context, which may be NULL. */
gpu *gpu_current(void);
void gpu_make_current(gpu *self);
/* The current context, which must be there and retained. */
gpu *gpu_need_current(const char *call);

json_t *gpu_value(const gpu *self, const char *key);
double gpu_number(const gpu *self, const char *key);
bool gpu_flag(const gpu *self, const char *key);
bool gpu_text_is(const gpu *self, const char *key, const char *text);
/* Adds to a tally, and makes the changes that are due. */
void gpu_tally(gpu *self, tally which, double amount);
/* Counts a copy or a kernel that a fault applies to, and tells whether `fault_number` picks it. */
bool gpu_fault_is_due(gpu *self);

/* The driver's error for all work on this GPU, or 0. */
int gpu_error(const gpu *self);
bool gpu_is_idle(const gpu *self);
/* NVML's bits. */
uint64_t gpu_throttle_reasons(const gpu *self);
double gpu_clock_mhz(const gpu *self);
double gpu_memory_bytes_per_second(const gpu *self);
double gpu_link_bytes_per_second(const gpu *self);
uint64_t gpu_total_bytes(const gpu *self);
uint64_t gpu_free_bytes(const gpu *self);

int gpu_pci_bus(const gpu *self);
/* Of its MIG slice, or of the whole card. */
void gpu_name(const gpu *self, bool slice, char *name, size_t size);
void gpu_uuid(const gpu *self, bool slice, unsigned char bytes[16]);
void gpu_uuid_text(const gpu *self, bool slice, char text[UUID_TEXT]);
