#include "base/alloc.h"
#include "transfer/remote/protocol/address.h"

#include "tests/unit.h"

#include <netdb.h>

static void good_addresses_survive_formatting(void **state) {
    (void)state;
    static const char *const texts[] = {"node7:1", "10.0.0.7:65535", "[::1]:0", "[fe80::1%ib0]:80"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        address parsed;
        assert_ok(address_parse(texts[i], true, &parsed));
        address_text shown = address_format(&parsed);
        assert_string_equal(shown.text, texts[i]);
    }
}

static void bad_addresses_are_usage_errors(void **state) {
    (void)state;
    static const char *const texts[] = {
        "",           "node7",  ":80",   "node7:", "node7:0", "node7:65536", "node7:-1",
        "node7:http", "::1:80", "[::1]", "[]:80",  "[::1:80", "[[::1]]:80"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        address parsed;
        assert_int_equal(address_parse(texts[i], false, &parsed), STATUS_USAGE);
    }
}

static bool is_loopback(const char *numeric) {
    struct addrinfo *found;
    assert_int_equal(
        getaddrinfo(numeric, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found), 0);
    bool loopback = address_is_loopback(found->ai_addr);
    freeaddrinfo(found);
    return loopback;
}

static void loopback_is_told_from_the_rest(void **state) {
    (void)state;
    assert_true(is_loopback("127.0.0.1") && is_loopback("127.9.9.9"));
    assert_true(is_loopback("::1") && is_loopback("::ffff:127.0.0.1"));
    assert_false(is_loopback("0.0.0.0") || is_loopback("1.0.0.127") || is_loopback("128.0.0.1"));
    assert_false(is_loopback("::") || is_loopback("::ffff:192.0.2.1") || is_loopback("::7f00:1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_addresses_survive_formatting),
        cmocka_unit_test(bad_addresses_are_usage_errors),
        cmocka_unit_test(loopback_is_told_from_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
