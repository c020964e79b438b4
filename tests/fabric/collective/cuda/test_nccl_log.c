/* Lines in the formats of NCCL's sources, and of the logs in issues 367, 952 and 1053 of
 * github.com/NVIDIA/nccl. */
#include "base/alloc.h"
#include "fabric/collective/cuda/nccl_log.h"
#include "tests/unit.h"

#include <stdlib.h>

static void test_only_a_connection_names_a_transport(void **state) {
    (void)state;
    static const char *const lines[][2] = {
        {"Channel 01/0 : 8[0] -> 15[7] via P2P/IPC/read", "P2P"},
        {"Channel 00/0 : 0[0] -> 1[1] via P2P/direct pointer", "P2P"},
        {"Channel 00 : 0[0] -> 1[1] via SHM/direct/direct", "SHM"},
        {"Ring 00 : 2[0] -> 3[0] via direct shared memory", "SHM"},
        {"Channel 03/0 : 15[7] -> 6[6] [send] via NET/Socket/3", "NET/Socket"},
        {"Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/4(3)/GDRDMA/Shared", "NET/IB/GDRDMA"},
        {"Channel 00/0 : 8[0] -> 0[0] [receive] via NET/AWS Libfabric/0", "NET/AWS Libfabric"},
        {"CollNet 00/0 : 0 [send] via COLLNET/SHARP/0/GDRDMA", "COLLNET/SHARP/GDRDMA"},
        {"Using network Socket", ""},
        {"NET/Socket : Using [0]lo:127.0.0.1<0>", ""},
        {"Loaded via NET", ""},
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char *line = xformat("node:919:1150 [0] NCCL INFO %s\n", lines[i][0]);
        char *name = nccl_log_transport(line);
        assert_string_equal(name ? name : "", lines[i][1]);
        free(name);
        free(line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_only_a_connection_names_a_transport)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
