#include "device/host/pcie_path.h"
#include "tests/device/fake_root.h"

#include <math.h>
#include <unistd.h>

#define GPU "0000:19:00.0"
#define PCI_ID 0x10de
#define ROOT_PORT "sys/devices/pci0000:16/0000:16:01.0"
#define UPSTREAM ROOT_PORT "/0000:17:00.0"
#define DOWNSTREAM UPSTREAM "/0000:18:00.0"

static void put_link(const char *folder, const char *speed, const char *width) {
    char *speed_file = xformat("%s/max_link_speed", folder);
    char *width_file = xformat("%s/max_link_width", folder);
    put(speed_file, speed);
    put(width_file, width);
    free(width_file);
    free(speed_file);
}

/* A Gen5 x16 card behind a switch whose way to the CPU is Gen4 x8. */
static int make_node(void **state) {
    if (make_root(state))
        return 1;
    put_link(ROOT_PORT, "16.0 GT/s PCIe\n", "16\n");
    put_link(UPSTREAM, "32.0 GT/s PCIe\n", "8\n");
    put_link(DOWNSTREAM, "32.0 GT/s PCIe\n", "16\n");
    put_link(DOWNSTREAM "/" GPU, "32.0 GT/s PCIe\n", "16\n");
    put(DOWNSTREAM "/" GPU "/vendor", "0x10de\n");
    put("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu avx2\n\n");
    put("sys/bus/pci/devices/other", "");
    char *link = xformat("%s/sys/bus/pci/devices/" GPU, root);
    int failed = symlink("../../../../" DOWNSTREAM "/" GPU, link);
    free(link);
    return failed;
}

static void a_link_is_as_slow_as_its_slower_end(void **state) {
    (void)state;
    pcie_path path = pcie_path_read(root, GPU, PCI_ID);
    assert_true(path.card_width == 16 && path.slot_width == 16 && !path.hidden);
    assert_true(path.root_generation == 4 && path.root_width == 8);
    put_link(ROOT_PORT, "2.5 GT/s PCIe\n", "4\n");
    put_link(DOWNSTREAM, "32.0 GT/s PCIe\n", "8\n");
    path = pcie_path_read(root, GPU, PCI_ID);
    assert_true(path.root_generation == 1 && path.root_width == 4 && path.slot_width == 8);
}

static void a_hypervisors_ports_are_not_believed(void **state) {
    (void)state;
    put("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu hypervisor avx2\n\n");
    pcie_path path = pcie_path_read(root, GPU, PCI_ID);
    assert_true(path.hidden && path.card_width == 16);
    assert_true(isnan(path.slot_width) && isnan(path.root_width));
}

static void another_device_at_that_address_says_nothing(void **state) {
    (void)state;
    put(DOWNSTREAM "/" GPU "/vendor", "0x8086\n");
    assert_true(isnan(pcie_path_read(root, GPU, PCI_ID).card_width));
    assert_true(isnan(pcie_path_read(root, "0000:99:00.0", PCI_ID).root_width));
}

static void only_the_vendors_gpus_count_on_the_bus(void **state) {
    (void)state;
    static const char *const devices[][2] = {{"0x10de", "0x030200"},
                                             {"0x10de", "0x030000"},
                                             {"0x10de", "0x068000"},
                                             {"0x1a03", "0x030000"}};
    assert_int_equal(pcie_count_gpus(root, 0x10de), 0);
    for (size_t i = 0; i < 2 * COUNT_OF(devices); i++) {
        char *name =
            xformat("sys/bus/pci/devices/0000:0%zu:00.0/%s", i / 2, i % 2 ? "class" : "vendor");
        put(name, devices[i / 2][i % 2]);
        free(name);
    }
    assert_int_equal(pcie_count_gpus(root, 0x10de), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_link_is_as_slow_as_its_slower_end, make_node,
                                        remove_root),
        cmocka_unit_test_setup_teardown(a_hypervisors_ports_are_not_believed, make_node,
                                        remove_root),
        cmocka_unit_test_setup_teardown(another_device_at_that_address_says_nothing, make_node,
                                        remove_root),
        cmocka_unit_test_setup_teardown(only_the_vendors_gpus_count_on_the_bus, make_root,
                                        remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
