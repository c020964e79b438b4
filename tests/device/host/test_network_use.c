/* Which cards count as RDMA. */
#include "device/host/network_use.h"
#include "tests/device/fake_root.h"

static void test_only_an_active_port_of_real_hardware_counts(void **state) {
    (void)state;
    assert_null(host_rdma_card(root));
    put("sys/class/infiniband/rxe0/ports/1/state", "4: ACTIVE\n");
    put("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN\n");
    put("sys/class/infiniband/mlx5_0/device/class", "0x020700\n");
    assert_null(host_rdma_card(root));
    put("sys/class/infiniband/mlx5_0/ports/2/state", "4: ACTIVE\n");
    char *card = host_rdma_card(root);
    assert_string_equal(card, "mlx5_0");
    free(card);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test_setup_teardown(
        test_only_an_active_port_of_real_hardware_counts, make_root, remove_root)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
