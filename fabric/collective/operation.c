#include "fabric/collective/operation.h"

#include "base/sizes.h"

/* NCCL is slower on blocks that do not start at a multiple of 16 bytes. */
enum { ALIGNED_ELEMENTS = 16 / sizeof(float) };

#define NAMED(name) .title = (name), .step = "in the " name

const operation_facts *operation_facts_of(collective_op op) {
    static const operation_facts facts[] = {
        [OP_ALL_REDUCE] = {NAMED("all-reduce"), .sums = true},
        [OP_ALL_GATHER] = {NAMED("all-gather"), .receives_blocks = true},
        [OP_REDUCE_SCATTER] = {NAMED("reduce-scatter"), .sends_blocks = true, .sums = true},
        [OP_ALL_TO_ALL] = {NAMED("all-to-all"), .sends_blocks = true, .receives_blocks = true},
        [OP_SEND_RECEIVE] = {NAMED("send and receive")},
    };
    return &facts[op];
}

size_t operation_blocks(collective_op op, int ranks) {
    const operation_facts *facts = operation_facts_of(op);
    return facts->sends_blocks || facts->receives_blocks ? (size_t)ranks : 1;
}

size_t operation_block_count(collective_op op, size_t bytes, int ranks) {
    size_t blocks = operation_blocks(op, ranks), count = bytes / sizeof(float) / blocks;
    if (blocks > 1 && count > ALIGNED_ELEMENTS)
        count -= count % ALIGNED_ELEMENTS;
    return size_max(count, 1);
}

size_t operation_size(collective_op op, size_t bytes, int ranks) {
    return operation_block_count(op, bytes, ranks) * sizeof(float) * operation_blocks(op, ranks);
}

double operation_bus_factor(collective_op op, int ranks) {
    if (op == OP_SEND_RECEIVE)
        return 1;
    return (op == OP_ALL_REDUCE ? 2.0 : 1.0) * (ranks - 1) / ranks;
}
