/* The all-reduce among threads, on plain buffers and with no product. */
#include "base/alloc.h"
#include "fabric/collective/collective.h"
#include "tests/unit.h"

#include <stdlib.h>

/* There are more buffers than an endpoint queues, and the ranks' stripes are uneven. */
enum { RANKS = 3, BUFFERS = 150, ELEMENTS = 7 };

typedef struct test_rank {
    rank_slot slot;
    communicator *shared;
    int32_t integers[BUFFERS][ELEMENTS];
    double reals[ELEMENTS];
} test_rank;

static status reduce_all(test_rank *self, endpoint *own) {
    const collective_ops *ops = self->shared->ops;
    status outcome = ops->begin(own);
    for (int i = 0; i < BUFFERS && outcome == STATUS_OK; i++)
        outcome = ops->all_reduce(own, (collective_buffer){self->integers[i], ELEMENTS, DTYPE_I32});
    if (outcome == STATUS_OK)
        outcome = ops->all_reduce(own, (collective_buffer){self->reals, ELEMENTS, DTYPE_F64});
    return outcome == STATUS_OK ? ops->end(own) : outcome;
}

static status take_part(rank_slot *slot) {
    test_rank *self = (test_rank *)slot;
    endpoint *own = NULL;
    status_keeper first = {0};
    status_keep(&first,
                self->shared->ops->open(&(endpoint){.shared = self->shared, .slot = slot}, &own));
    if (first.first == STATUS_OK)
        status_keep(&first, reduce_all(self, own));
    status_keep(&first, self->shared->ops->close(own));
    return status_kept(&first);
}

static void assert_sums(bool overlapped) {
    communicator form = {.ops = &threads_collective,
                         .statuses = rank_status_create(RANKS, true),
                         .size = RANKS,
                         .overlapped = overlapped};
    communicator *shared = NULL;
    assert_int_equal(form.ops->create(&form, NULL, &shared), STATUS_OK);
    test_rank *ranks = xcalloc(RANKS, sizeof *ranks);
    rank_slot *slots[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        ranks[rank].slot = (rank_slot){.statuses = form.statuses, .rank = rank};
        ranks[rank].shared = shared;
        slots[rank] = &ranks[rank].slot;
        for (int j = 0; j < ELEMENTS; j++) {
            ranks[rank].reals[j] = 0.25 * (j << rank);
            for (int i = 0; i < BUFFERS; i++)
                ranks[rank].integers[i][j] = (i * ELEMENTS + j) << rank;
        }
    }

    rank_threads *threads = NULL;
    assert_int_equal(rank_threads_create(slots, RANKS, collective_pass_on_logs, &threads),
                     STATUS_OK);
    assert_int_equal(rank_threads_run_together(threads, take_part), STATUS_OK);
    assert_true(rank_threads_destroy(threads));

    int factor = (1 << RANKS) - 1;
    for (int rank = 0; rank < RANKS; rank++)
        for (int j = 0; j < ELEMENTS; j++) {
            assert_true(ranks[rank].reals[j] == 0.25 * j * factor);
            for (int i = 0; i < BUFFERS; i++)
                assert_int_equal(ranks[rank].integers[i][j], (i * ELEMENTS + j) * factor);
        }
    free(ranks);
    free(shared);
    rank_status_destroy(form.statuses);
}

static void test_buffers_of_several_types_are_summed_in_turn(void **state) {
    (void)state;
    assert_sums(false);
}

static void test_any_number_of_buffers_may_overlap(void **state) {
    (void)state;
    assert_sums(true);
}

static void test_a_type_that_threads_cannot_add_is_refused(void **state) {
    (void)state;
    communicator form = {
        .ops = &threads_collective, .statuses = rank_status_create(1, true), .size = 1};
    rank_slot slot = {.statuses = form.statuses};
    communicator *shared = NULL;
    endpoint *own = NULL;
    uint16_t halves[ELEMENTS] = {0};
    assert_int_equal(form.ops->create(&form, NULL, &shared), STATUS_OK);
    assert_int_equal(form.ops->open(&(endpoint){.shared = shared, .slot = &slot}, &own), STATUS_OK);
    assert_int_equal(form.ops->all_reduce(own, (collective_buffer){halves, ELEMENTS, DTYPE_F16}),
                     STATUS_UNSUPPORTED);
    assert_int_equal(form.ops->close(own), STATUS_OK);
    free(shared);
    rank_status_destroy(form.statuses);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_buffers_of_several_types_are_summed_in_turn),
        cmocka_unit_test(test_any_number_of_buffers_may_overlap),
        cmocka_unit_test(test_a_type_that_threads_cannot_add_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
