/* The line rate of the network cards, read from a made-up sysfs. */
#include "device/host/network_card.h"
#include "tests/device/fake_root.h"

#include <math.h>

static void put_in(const char *folder, const char *name, const char *text) {
    char *path = xformat("sys/class/%s/%s", folder, name);
    put(path, text);
    free(path);
}

static void put_interface(const char *folder, const char *speed, const char *state, bool is_pci) {
    put_in(folder, "speed", speed);
    put_in(folder, "operstate", state);
    if (is_pci)
        put_in(folder, "device/class", "0x020000\n");
}

static void put_port(const char *folder, const char *rate, const char *state, const char *layer) {
    put_in(folder, "ports/1/rate", rate);
    put_in(folder, "ports/1/state", state);
    put_in(folder, "ports/1/link_layer", layer);
    put_in(folder, "device/class", "0x020700\n");
}

static void assert_card(const char *name, double gbs, bool has_rdma) {
    network_card card = network_card_fastest(root);
    assert_string_equal(card.name, name);
    assert_true(card.gbs == gbs);
    assert_int_equal(card.has_rdma, has_rdma);
}

static void invented_speeds_are_not_trusted(void **state) {
    (void)state;
    put_interface("net/veth0", "10000\n", "up\n", false);
    put_interface("net/virtio0", "25000\n", "up\n", false);
    put_in("net/virtio0", "device/vendor", "0x1af4\n");
    put_interface("net/unknown0", "-1\n", "up\n", true);
    put_interface("net/down0", "100000\n", "down\n", true);
    put_interface("net/vf0", "100000\n", "up\n", true);
    put_in("net/vf0", "device/physfn/class", "0x020000\n");
    put_in("infiniband/rxe0", "ports/1/rate", "10 Gb/sec (1X QDR)\n");
    put_in("infiniband/rxe0", "ports/1/state", "4: ACTIVE\n");
    assert_true(isnan(network_card_fastest(root).gbs));
}

static void the_fastest_card_that_is_up_counts_and_rdma_comes_first(void **state) {
    (void)state;
    put_interface("net/eno1", "1000\n", "up\n", true);
    put_interface("net/ens2", "400000\n", "up\n", true);
    assert_card("ens2", 50, false);
    put_port("infiniband/mlx5_0", "2.5 Gb/sec (1X SDR)\n", "4: ACTIVE\n", "InfiniBand\n");
    put_port("infiniband/mlx5_1", "200 Gb/sec (4X HDR)\n", "4: ACTIVE\n", "Ethernet\n");
    put_port("infiniband/mlx5_2", "400 Gb/sec (4X NDR)\n", "1: DOWN\n", "InfiniBand\n");
    assert_card("mlx5_1", 25, true);
}

static void a_guest_trusts_only_infiniband(void **state) {
    (void)state;
    put("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu hypervisor\n\n");
    put_interface("net/eth0", "1000\n", "up\n", true);
    put_port("infiniband/mlx5_0", "400 Gb/sec (4X NDR)\n", "4: ACTIVE\n", "Ethernet\n");
    assert_true(isnan(network_card_fastest(root).gbs));
    put_port("infiniband/mlx5_1", "100 Gb/sec (4X EDR)\n", "4: ACTIVE\n", "InfiniBand\n");
    assert_card("mlx5_1", 12.5, true);
}

#define IN_NEW_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_NEW_ROOT(invented_speeds_are_not_trusted),
        IN_NEW_ROOT(the_fastest_card_that_is_up_counts_and_rdma_comes_first),
        IN_NEW_ROOT(a_guest_trusts_only_infiniband),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
