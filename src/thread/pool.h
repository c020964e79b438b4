/* Threads that do one job together. Its creator owns a team, and is the only one to run it. The
 * threads stay within the creator's affinity mask, and sleep soon after a job ends. The creator is
 * member 0, and keeps its mask. */
#pragma once

#include "base/status.h"

#include <stddef.h>

typedef struct team team;
typedef void team_job(void *argument, int member, int members);

MUST_CHECK status team_create(int members, team **created);
int team_size(const team *self);
/* Returns when every member has finished. */
void team_run(team *self, team_job *job, void *argument);
/* Within a job: waits for all members. */
void team_barrier(team *self);
void team_destroy(team *self); /* NULL is fine */

/* Where part `index` of `total` things in `parts` near-equal parts starts; index = parts gives
 * `total`. */
static inline size_t share_start(size_t total, int index, int parts) {
    size_t each = total / (size_t)parts, extra = total % (size_t)parts, at = (size_t)index;
    return at * each + (at < extra ? at : extra);
}
