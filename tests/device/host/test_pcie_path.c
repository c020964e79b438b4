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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_link_is_as_slow_as_its_slower_end, make_node,
                                        remove_root),
        cmocka_unit_test_setup_teardown(a_hypervisors_ports_are_not_believed, make_node,
                                        remove_root),
        cmocka_unit_test_setup_teardown(another_device_at_that_address_says_nothing, make_node,
                                        remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
