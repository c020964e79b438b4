/* Every operation among threads, and the checks of its data. */
#include "device/cpu/cpu.h"
#include "fabric/traffic/traffic.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

enum { RANKS = 5, COUNT = 7, REPEATS = 3, ROOM = RANKS * COUNT };

static void test_every_operation_passes_and_a_rank_may_sit_out(void **state) {
    (void)state;
    static const int partners[RANKS] = {3, 4, NOBODY, 0, 1};
    device *cpu = cpu_device();
    placement placed = placement_alone(&(device_list){&cpu, 1}, RANKS);
    result *notes = result_create("collective", "cpu", NULL);
    traffic *flow = NULL;
    assert_int_equal(traffic_open(&placed, (traffic_group){0}, 1, notes, &flow), STATUS_OK);
    for (collective_op op = OP_ALL_REDUCE; op <= OP_SEND_RECEIVE; op++) {
        size_t most = 0;
        assert_int_equal(traffic_prepare(flow, op, 30004, notes, &most), STATUS_OK);
        assert_int_equal(traffic_run(flow, most, partners, notes), STATUS_OK);
        for (int rank = 0; rank < RANKS; rank++) {
            const traffic_report *seen = traffic_report_of(flow, rank);
            assert_false(seen->is_wrong);
            assert_true(op == OP_SEND_RECEIVE && rank == 2 ? isnan(seen->seconds)
                                                           : seen->seconds > 0);
        }
        assert_int_equal(traffic_run(flow, most + 1, NULL, notes), STATUS_FAILED);
    }
    assert_int_equal(traffic_close(flow), STATUS_OK);
    result_destroy(notes);
}

/* The buffers of all the ranks, which the tests below combine by each operation's definition. */
static float inputs[RANKS][REPEATS][ROOM], outputs[RANKS][REPEATS][ROOM];
static stream queue;

static payload payload_of(collective_op op, int rank, uint64_t key) {
    return (payload){
        {op, COUNT, REPEATS, *inputs[rank], *outputs[rank], ROOM, ROOM, 0, 3}, rank, RANKS, key};
}

static void write_all(collective_op op, uint64_t key) {
    queue.device = cpu_device();
    for (int rank = 0; rank < RANKS; rank++) {
        payload data = payload_of(op, rank, key);
        assert_int_equal(payload_write(&queue, &data), STATUS_OK);
    }
}

/* Makes the outputs of rank 1, which receives from rank 3 in a send and receive. */
static void combine(collective_op op) {
    size_t part = op == OP_REDUCE_SCATTER || op == OP_ALL_TO_ALL ? COUNT : 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        float *to = memset(outputs[1][repeat], 0, sizeof outputs[1][repeat]);
        for (size_t rank = 0; rank < RANKS; rank++) {
            const float *from = inputs[rank][repeat] + part;
            if (op == OP_ALL_REDUCE || op == OP_REDUCE_SCATTER)
                for (int i = 0; i < COUNT; i++)
                    to[i] += from[i];
            else if (op != OP_SEND_RECEIVE || rank == 3)
                memcpy(to + (op == OP_SEND_RECEIVE ? 0 : rank * COUNT), from, COUNT * sizeof *to);
        }
    }
}

static status check(collective_op op, uint64_t key, int *sender) {
    payload data = payload_of(op, 1, key);
    payload_tally scratch;
    return payload_check(&queue, &data, &scratch, sender);
}

static void test_only_the_right_data_of_this_round_passes(void **state) {
    (void)state;
    int sender;
    for (collective_op op = OP_ALL_REDUCE; op <= OP_SEND_RECEIVE; op++) {
        write_all(op, 10);
        assert_int_equal(check(op, 10, &sender), STATUS_WRONG);
        combine(op);
        assert_int_equal(check(op, 10, &sender), STATUS_OK);
        assert_int_equal(check(op, 20, &sender), STATUS_WRONG);
        memcpy(outputs[1][2], outputs[1][1], sizeof outputs[1][1]);
        assert_int_equal(check(op, 10, &sender), STATUS_WRONG);
    }
}

static void test_a_sum_that_lacks_a_term_is_wrong(void **state) {
    (void)state;
    int sender;
    for (int rank = 0; rank < RANKS; rank++) {
        write_all(OP_ALL_REDUCE, 10);
        memset(inputs[rank], 0, sizeof inputs[rank]);
        combine(OP_ALL_REDUCE);
        assert_int_equal(check(OP_ALL_REDUCE, 10, &sender), STATUS_WRONG);
        assert_int_equal(sender, SENDER_UNKNOWN);
    }
}

static void test_one_wrong_bit_names_its_sender(void **state) {
    (void)state;
    int sender;
    write_all(OP_ALL_TO_ALL, 10);
    combine(OP_ALL_TO_ALL);
    *(unsigned char *)&outputs[1][1][4 * COUNT + 2] ^= 1;
    assert_int_equal(check(OP_ALL_TO_ALL, 10, &sender), STATUS_WRONG);
    assert_int_equal(sender, 4);
    assert_string_equal(error_text(), "1 of 105 elements is wrong, the first at byte 120");
    *(unsigned char *)&outputs[1][2][0] ^= 1;
    assert_int_equal(check(OP_ALL_TO_ALL, 10, &sender), STATUS_WRONG);
    assert_int_equal(sender, SENDER_SEVERAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_operation_passes_and_a_rank_may_sit_out),
        cmocka_unit_test(test_only_the_right_data_of_this_round_passes),
        cmocka_unit_test(test_a_sum_that_lacks_a_term_is_wrong),
        cmocka_unit_test(test_one_wrong_bit_names_its_sender),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
