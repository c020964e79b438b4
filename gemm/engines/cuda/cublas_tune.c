#include "gemm/engines/cuda/cublas_tune.h"

#include "base/clock.h"
#include "device/timing.h"
#include "gemm/engines/cuda/cublas_decisions.h"
#include "gemm/engines/cuda/cublas_graph.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* Over all the rounds, a candidate is timed about 2 x (1 + 1/2 + 1/4 + ...) times on average. Each
 * timing is called a turn. */
enum { TURNS_PER_CANDIDATE = 4 };
/* This many algorithms are entered however long their kernels take to load, so that a busy host
 * cannot change the winner among so few. */
enum { MIN_CANDIDATES = 3 };
/* The time of a very short turn is mostly noise, so fewer candidates are entered instead. A turn
 * takes at least this share of the race's time, which is 5 ms by default. */
static const double shortest_turn_share = 0.02;
/* Another algorithm must be this much faster to beat the heuristic's first choice. */
static const double winning_margin = 0.005;

typedef struct candidate {
    cublasLtMatmulAlgo_t algorithm;
    int place;
    CUgraphExec graph;
    double seconds; /* in the latest round */
} candidate;

/* This is the heuristic's list. A place in it must mean the same on every GPU of a model, so an
 * algorithm that was dropped keeps its place. */
typedef struct offers {
    cublasLtMatmulAlgo_t algorithms[CUBLAS_MAX_ALGORITHMS];
    bool is_dropped[CUBLAS_MAX_ALGORITHMS];
    int count, usable;
} offers;

static status offers_read(offers *self, const cublas_product *product) {
    *self = (offers){0};
    status outcome = cublas_product_algorithms(product, self->algorithms, &self->count);
    for (int i = 0; i < self->count; i++) {
        self->is_dropped[i] =
            cublas_decisions_is_dropped(product->stream->device, &self->algorithms[i]);
        self->usable += !self->is_dropped[i];
    }
    if (outcome == STATUS_OK && self->usable == 0)
        return fail(STATUS_FAILED,
                    "every algorithm that %s offers for this case was dropped, because it gave "
                    "wrong results earlier in this run",
                    product->library->title);
    return outcome;
}

static cublas_choice offers_choose(const offers *self, int place, int timed) {
    return (cublas_choice){self->algorithms[place - 1], place, self->count, self->usable, timed};
}

typedef struct race {
    const cublas_product *product;
    result *notes;
    offers offered;
    int next_offer;
    candidate candidates[CUBLAS_MAX_ALGORITHMS]; /* The heuristic's first choice comes first. */
    int entered;
    int64_t batch; /* products in a turn */
    size_t next_copy;
    /* No more candidates are entered after this time on the host's clock, because loading their
     * kernels takes time too. */
    double entry_deadline;
} race;

typedef struct race_turn {
    const race *race;
    const candidate *timed;
} race_turn;

static status turn_launch(void *argument) {
    const race_turn *turn = argument;
    const race *self = turn->race;
    if (turn->timed->graph)
        return CUDA_CALL(cuGraphLaunch, turn->timed->graph,
                         cuda_stream_handle(self->product->stream));
    return cublas_product_rotate(self->product, &turn->timed->algorithm, self->next_copy,
                                 self->batch);
}

static status race_time(race *self, const candidate *timed, double *seconds) {
    watchdog_beat();
    status outcome = watchdog_check();
    if (outcome == STATUS_OK)
        outcome = stream_time(self->product->stream, BY_DEVICE, turn_launch,
                              &(race_turn){self, timed}, seconds);
    self->next_copy += (size_t)self->batch;
    return outcome;
}

/* An algorithm's first launch loads its kernel, so it is never timed. */
static status algorithm_load(const cublas_product *product, const cublasLtMatmulAlgo_t *algorithm) {
    watchdog_beat();
    status outcome = cublas_product_rotate(product, algorithm, 0, 1);
    return outcome == STATUS_OK ? product->stream->device->ops->wait(product->stream) : outcome;
}

/* Loads an algorithm that the case can do without. If the launch fails but the GPU still works, the
 * library is at fault, so this adds a warning and returns STATUS_UNSUPPORTED. */
static status candidate_load(const cublas_product *product, offers *offered, int place,
                             result *notes) {
    status_keeper launch = {0};
    watchdog_beat();
    status_keep(&launch, cublas_product_rotate(product, &offered->algorithms[place - 1], 0, 1));
    status outcome = product->stream->device->ops->wait(product->stream);
    if (outcome != STATUS_OK || launch.first != STATUS_FAILED)
        return outcome != STATUS_OK ? outcome : status_kept(&launch);
    result_warn(notes,
                "algorithm %d of %s failed to launch and was left out (%s); the library is "
                "suspect, so try another version of it. If other GPUs of this model do not show "
                "this warning, suspect this GPU instead",
                place, product->library->title, launch.text);
    offered->usable--;
    return fail(STATUS_UNSUPPORTED, "%s", launch.text);
}

/* Enters further candidates until there are `wanted`, leaving out any that do not launch. */
static status race_enter(race *self, double wanted) {
    while (self->next_offer < self->offered.count && self->entered + 1 <= wanted) {
        const cublasLtMatmulAlgo_t *algorithm = &self->offered.algorithms[self->next_offer];
        if (self->offered.is_dropped[self->next_offer++])
            continue;
        int place = self->next_offer;
        status outcome = candidate_load(self->product, &self->offered, place, self->notes);
        if (outcome == STATUS_OK)
            self->candidates[self->entered++] =
                (candidate){.algorithm = *algorithm, .place = place};
        else if (outcome != STATUS_UNSUPPORTED)
            return outcome;
        if (self->entered >= MIN_CANDIDATES && clock_now() > self->entry_deadline)
            break;
    }
    return self->entered ? STATUS_OK : STATUS_UNSUPPORTED;
}

static int candidate_compare(const void *left, const void *right) {
    const candidate *one = left, *other = right;
    if (one->seconds != other->seconds)
        return one->seconds < other->seconds ? -1 : 1;
    return one->place - other->place;
}

/* Times the first `running` candidates, and sorts all but the first by their time. */
static status race_round(race *self, int running) {
    for (int turn = 0; turn < 2 * running; turn++) {
        candidate *timed = &self->candidates[turn < running ? turn : 2 * running - 1 - turn];
        double seconds = 0;
        status outcome = race_time(self, timed, &seconds);
        if (outcome != STATUS_OK)
            return outcome;
        timed->seconds = turn < running ? seconds : timed->seconds + seconds;
    }
    qsort(self->candidates + 1, (size_t)running - 1, sizeof(candidate), candidate_compare);
    return STATUS_OK;
}

static status race_run(race *self, bool through_graphs, const candidate **winner) {
    status outcome = STATUS_OK;
    for (int i = 0; through_graphs && i < self->entered && outcome == STATUS_OK; i++)
        outcome =
            cublas_graph_build(self->product, &self->candidates[i].algorithm,
                               (size_t)(i * self->batch), self->batch, &self->candidates[i].graph);
    for (int running = self->entered; running > 1 && outcome == STATUS_OK;
         running = (running + 1) / 2)
        outcome = race_round(self, running);
    const candidate *first_choice = &self->candidates[0], *best_other = &self->candidates[1];
    bool other_wins = best_other->seconds < first_choice->seconds * (1 - winning_margin);
    *winner = other_wins ? best_other : first_choice;

    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    for (int i = 0; i < self->entered; i++)
        if (self->candidates[i].graph)
            status_keep(&keeper, CUDA_CALL(cuGraphExecDestroy, self->candidates[i].graph));
    return status_kept(&keeper);
}

status cublas_tune(const cublas_product *product, bool through_graphs, double seconds,
                   result *notes, cublas_choice *choice) {
    race self = {.product = product, .notes = notes, .batch = 1};
    const candidate *winner = &self.candidates[0];
    double product_seconds = 0;
    status outcome = offers_read(&self.offered, product);
    if (outcome == STATUS_OK)
        outcome = race_enter(&self, 1);
    if (outcome == STATUS_OK && self.next_offer < self.offered.count)
        outcome = race_time(&self, winner, &product_seconds);
    if (outcome != STATUS_OK)
        return outcome;

    /* Each candidate costs the time of its turns and of its first launch. */
    double shortest = fmax(
        product_seconds, fmin(shortest_turn_share * seconds, GRAPH_MAX_PRODUCTS * product_seconds));
    self.entry_deadline = clock_now() + 2 * seconds;
    outcome = race_enter(&self, seconds / (TURNS_PER_CANDIDATE * shortest + product_seconds));
    if (outcome == STATUS_OK && self.entered > 1) {
        double turn = (seconds / self.entered - product_seconds) / TURNS_PER_CANDIDATE;
        self.batch = (int64_t)fmax(1, fmin(GRAPH_MAX_PRODUCTS, turn / product_seconds));
        outcome = race_run(&self, through_graphs, &winner);
    }
    if (outcome == STATUS_OK)
        *choice = offers_choose(&self.offered, winner->place, self.entered > 1 ? self.entered : 0);
    return outcome;
}

status cublas_tune_pinned(const cublas_product *product, int64_t place, cublas_choice *choice) {
    offers offered;
    status outcome = offers_read(&offered, product);
    if (outcome != STATUS_OK)
        return outcome;
    if (place < 1 || place > offered.count)
        return fail(STATUS_FAILED, "there is no algorithm %lld: %s offers %d for this case",
                    (long long)place, product->library->title, offered.count);
    if (offered.is_dropped[place - 1])
        return STATUS_OK;
    outcome = algorithm_load(product, &offered.algorithms[place - 1]);
    if (outcome == STATUS_OK)
        *choice = offers_choose(&offered, (int)place, 0);
    return outcome;
}

status cublas_tune_adopt(const cublas_product *product, int place, result *notes,
                         cublas_choice *choice) {
    offers offered;
    status outcome = offers_read(&offered, product);
    if (outcome != STATUS_OK || place > offered.count || offered.is_dropped[place - 1])
        return outcome;
    offered.usable = choice->usable; /* what failed to launch in the race still counts */
    outcome = candidate_load(product, &offered, place, notes);
    *choice = offers_choose(&offered, outcome == STATUS_OK ? place : choice->place, choice->timed);
    return outcome == STATUS_UNSUPPORTED ? STATUS_OK : outcome;
}

status cublas_tune_other(const cublas_product *product, int place, cublas_choice *choice) {
    offers offered;
    status outcome = offers_read(&offered, product);
    if (outcome != STATUS_OK)
        return outcome;
    for (int i = 0; i < offered.count; i++)
        if (i + 1 != place && !offered.is_dropped[i] &&
            algorithm_load(product, &offered.algorithms[i]) == STATUS_OK) {
            *choice = offers_choose(&offered, i + 1, 0);
            return STATUS_OK;
        }
    return fail(STATUS_UNSUPPORTED, "%s has no other algorithm", product->library->title);
}
