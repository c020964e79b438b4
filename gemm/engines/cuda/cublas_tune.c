#include "gemm/engines/cuda/cublas_tune.h"

#include "base/clock.h"
#include "device/timing.h"
#include "gemm/engines/cuda/cublas_decisions.h"
#include "gemm/engines/cuda/cublas_graph.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* Over all rounds an entrant is timed about this often, on average: 2 x (1 + 1/2 + 1/4 + ...). */
enum { TURNS_AN_ENTRANT = 4 };
/* This many algorithms are entered however long their kernels take to load, so that a busy host
 * cannot change the winner among so few. */
enum { ENTRANTS_HOWEVER_LATE = 3 };
/* A turn shorter than this is mostly the timer's noise, so fewer candidates are raced instead. */
static const double shortest_turn_share = 0.02; /* of the race's time: 5 ms by default */
static const double winning_margin = 0.005;

typedef struct entrant {
    cublasLtMatmulAlgo_t algorithm;
    int place;
    CUgraphExec graph;
    double seconds; /* in the latest round */
} entrant;

/* The heuristic's list. A place in it means the same on every GPU of a model, so an algorithm that
 * was dropped keeps its place. */
typedef struct offers {
    cublasLtMatmulAlgo_t algorithms[CUBLAS_MOST_ALGORITHMS];
    bool is_dropped[CUBLAS_MOST_ALGORITHMS];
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
    entrant entrants[CUBLAS_MOST_ALGORITHMS]; /* the favourite first */
    int entered;
    int64_t batch; /* products in a turn */
    size_t next_copy;
    double entries_close; /* by the host's clock: loading kernels takes time too */
} race;

typedef struct race_turn {
    const race *field;
    const entrant *runner;
} race_turn;

static status turn_launch(void *argument) {
    const race_turn *turn = argument;
    const race *field = turn->field;
    if (turn->runner->graph)
        return CUDA_CALL(cuGraphLaunch, turn->runner->graph,
                         cuda_stream_handle(field->product->stream));
    return cublas_product_rotate(field->product, &turn->runner->algorithm, field->next_copy,
                                 field->batch);
}

static status race_time(race *self, const entrant *runner, double *seconds) {
    watchdog_beat();
    status outcome = watchdog_check();
    if (outcome == STATUS_OK)
        outcome = stream_time(self->product->stream, BY_DEVICE, turn_launch,
                              &(race_turn){self, runner}, seconds);
    self->next_copy += (size_t)self->batch;
    return outcome;
}

/* An algorithm's first launch loads its kernel, so it is never timed. */
static status algorithm_load(const cublas_product *product, const cublasLtMatmulAlgo_t *algorithm) {
    watchdog_beat();
    status outcome = cublas_product_rotate(product, algorithm, 0, 1);
    return outcome == STATUS_OK ? product->stream->device->ops->wait(product->stream) : outcome;
}

/* Loads an algorithm that the case may do without. A failure that leaves the GPU working is the
 * library's: it becomes a warning, and STATUS_UNSUPPORTED. */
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
            self->entrants[self->entered++] = (entrant){.algorithm = *algorithm, .place = place};
        else if (outcome != STATUS_UNSUPPORTED)
            return outcome;
        if (self->entered >= ENTRANTS_HOWEVER_LATE && clock_now() > self->entries_close)
            break;
    }
    return self->entered ? STATUS_OK : STATUS_UNSUPPORTED;
}

static int entrant_compare(const void *left, const void *right) {
    const entrant *one = left, *other = right;
    if (one->seconds != other->seconds)
        return one->seconds < other->seconds ? -1 : 1;
    return one->place - other->place;
}

/* Times the first `running` entrants, and sorts all but the favourite. */
static status race_round(race *self, int running) {
    for (int turn = 0; turn < 2 * running; turn++) {
        entrant *runner = &self->entrants[turn < running ? turn : 2 * running - 1 - turn];
        double seconds = 0;
        status outcome = race_time(self, runner, &seconds);
        if (outcome != STATUS_OK)
            return outcome;
        runner->seconds = turn < running ? seconds : runner->seconds + seconds;
    }
    qsort(self->entrants + 1, (size_t)running - 1, sizeof(entrant), entrant_compare);
    return STATUS_OK;
}

static status race_run(race *self, bool through_graphs, const entrant **winner) {
    status outcome = STATUS_OK;
    for (int i = 0; through_graphs && i < self->entered && outcome == STATUS_OK; i++)
        outcome =
            cublas_graph_build(self->product, &self->entrants[i].algorithm,
                               (size_t)(i * self->batch), self->batch, &self->entrants[i].graph);
    for (int running = self->entered; running > 1 && outcome == STATUS_OK;
         running = (running + 1) / 2)
        outcome = race_round(self, running);
    const entrant *favourite = &self->entrants[0], *challenger = &self->entrants[1];
    bool upset = challenger->seconds < favourite->seconds * (1 - winning_margin);
    *winner = upset ? challenger : favourite;

    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    for (int i = 0; i < self->entered; i++)
        if (self->entrants[i].graph)
            status_keep(&keeper, CUDA_CALL(cuGraphExecDestroy, self->entrants[i].graph));
    return status_kept(&keeper);
}

status cublas_tune(const cublas_product *product, bool through_graphs, double seconds,
                   result *notes, cublas_choice *choice) {
    race field = {.product = product, .notes = notes, .batch = 1};
    const entrant *winner = &field.entrants[0];
    double one = 0;
    status outcome = offers_read(&field.offered, product);
    if (outcome == STATUS_OK)
        outcome = race_enter(&field, 1);
    if (outcome == STATUS_OK && field.next_offer < field.offered.count)
        outcome = race_time(&field, winner, &one);
    if (outcome != STATUS_OK)
        return outcome;

    /* An entrant costs its turns and its first launch. */
    double shortest = fmax(one, fmin(shortest_turn_share * seconds, GRAPH_LONGEST * one));
    field.entries_close = clock_now() + 2 * seconds;
    outcome = race_enter(&field, seconds / (TURNS_AN_ENTRANT * shortest + one));
    if (outcome == STATUS_OK && field.entered > 1) {
        double turn = (seconds / field.entered - one) / TURNS_AN_ENTRANT;
        field.batch = (int64_t)fmax(1, fmin(GRAPH_LONGEST, turn / one));
        outcome = race_run(&field, through_graphs, &winner);
    }
    if (outcome == STATUS_OK)
        *choice =
            offers_choose(&field.offered, winner->place, field.entered > 1 ? field.entered : 0);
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
