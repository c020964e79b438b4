/* Limits, read from a made-up /proc and /sys. */
#include "device/host/limits.h"

#include "tests/device/fake_root.h"

#include <math.h>

static void no_cgroup(void **state) {
    (void)state;
    assert_true(host_free_memory(root) == UINT64_MAX && isinf(host_cpu_quota(root)));
    put("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:    5000 kB\n");
    assert_int_equal(host_free_memory(root), 5000 * 1024);
    assert_int_equal(host_default_threads(64, host_cpu_quota(root)), 64);
}

static void cgroup_v2_limits_nest(void **state) {
    (void)state;
    put("proc/meminfo", "MemAvailable: 5000000 kB\n");
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/job/memory.max", "1000000\n");
    put("sys/fs/cgroup/job/memory.current", "400000\n");
    put("sys/fs/cgroup/job/memory.stat", "active_file 7\ninactive_file 100000\n");
    put("sys/fs/cgroup/job/cpu.max", "200000 100000\n");
    assert_int_equal(host_free_memory(root), 700000);
    assert_int_equal(host_default_threads(64, host_cpu_quota(root)), 2);
}

static void cgroup_v1_in_a_container(void **state) {
    (void)state;
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(host_free_memory(root), 2000);
    assert_true(isinf(host_cpu_quota(root)));
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    assert_true(host_cpu_quota(root) == 0.5);
    assert_int_equal(host_default_threads(64, 0.5), 1);
}

static void the_host_keeps_a_reserve(void **state) {
    (void)state;
    assert_true(isinf(host_spare_memory(root)));
    put("proc/meminfo", "MemTotal: 10000000 kB\nMemAvailable: 7000000 kB\n");
    assert_true(host_spare_memory(root) == 6000000 * 1024.0);
    put("proc/self/cgroup", "0::/job\n");
    put("sys/fs/cgroup/job/memory.max", "4000000000\n");
    put("sys/fs/cgroup/job/memory.current", "1000000000\n");
    assert_true(host_spare_memory(root) == 2600000000);
    put("sys/fs/cgroup/job/memory.current", "3700000000\n");
    assert_true(host_spare_memory(root) == 0);
}

static void a_gpu_that_is_a_numa_node_is_not_the_hosts_to_spare(void **state) {
    (void)state;
    put("proc/meminfo", "MemTotal: 10000000 kB\nMemAvailable: 9000000 kB\n");
    put("sys/devices/system/node/node0/cpulist", "0-71\n");
    put("sys/devices/system/node/node0/meminfo", "Node 0 MemFree: 6000000 kB\n");
    put("sys/devices/system/node/node10/cpulist", "\n");
    put("sys/devices/system/node/node10/meminfo",
        "Node 10 MemTotal: 3100000 kB\nNode 10 MemFree: 3000000 kB\n");
    assert_true(host_spare_memory(root) == 5000000 * 1024.0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(no_cgroup, make_root, remove_root),
        cmocka_unit_test_setup_teardown(cgroup_v2_limits_nest, make_root, remove_root),
        cmocka_unit_test_setup_teardown(cgroup_v1_in_a_container, make_root, remove_root),
        cmocka_unit_test_setup_teardown(the_host_keeps_a_reserve, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_gpu_that_is_a_numa_node_is_not_the_hosts_to_spare,
                                        make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
