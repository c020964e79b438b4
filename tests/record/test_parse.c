/* The short way through JSON must agree with Jansson on every text, good or bad. */
#include "record/parse.h"

#include "tests/unit.h"

#include <stdio.h>
#include <stdlib.h>

static void assert_agrees(const char *text, size_t length) {
    json_t *expected = json_loadb(text, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    json_t *parsed = NULL;
    status outcome = parse_json(text, length, &parsed);
    if (expected ? outcome != STATUS_OK || !json_equal(expected, parsed) : outcome != STATUS_USAGE)
        fail_msg("differs from Jansson on %s", text);
    json_decref(parsed);
    json_decref(expected);
}

static void edges_agree(void **state) {
    static const char *const texts[] = {
        "0",
        "-0",
        "-0.0",
        "01",
        "-",
        "1.",
        ".5",
        "1e",
        "1e+",
        "1E-3",
        "1e999",
        "0x10",
        "1.5.2",
        "9223372036854775807",
        "9223372036854775808",
        "-9223372036854775808",
        "0.1e1",
        "nul",
        "9007199254740993.0",
        "0.000000000000000000001",
        "truex",
        "[1,]",
        "[,1]",
        "[1 2]",
        "{,}",
        "{\"a\":1,}",
        "{\"a\":1,\"a\":1}",
        "{\"a\":1,\"\\u0061\":2}",
        "{\"\xc3\xa9\":1}",
        "\"\\",
        "\"\\u0000\"",
        "\"\\ud800\"",
        "\"\\ud83d\\ude00\"",
        "\"\xff\"",
        "\"a\nb\"",
        "\"\\\\\"",
        "{} x",
    };
    (void)state;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_agrees(texts[i], strlen(texts[i]));
    assert_agrees("{}\0x", 4);
}

static void numbers_agree(void **state) {
    unsigned short seed[3] = {1, 2, 3};
    (void)state;
    for (int i = 0; i < 20000; i++) {
        char text[64];
        double number = (erand48(seed) - 0.5) * (double)(1L << nrand48(seed) % 50);
        int length = snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*g", i % 21, number);
        assert_agrees(text, (size_t)length);
    }
}

static void damaged_texts_agree(void **state) {
    static const char whole[] =
        "{\"a\": [1, -2.5, 3e-7, true, false, null], \"b\": {\"c\": "
        "\"x\\\"y\\u00e9\", \"d\": {}},\r\n \"e\": \"\xe4\xb8\xad\", \"f\": []}";
    static const char bytes[] = "{}[]\",:\\-+.eE019 abtn\n\xc3\x7f\x01";
    unsigned short seed[3] = {4, 5, 6};
    (void)state;
    for (int i = 0; i < 20000; i++) {
        char text[sizeof whole];
        size_t length = i % 8 ? sizeof whole - 1 : (size_t)nrand48(seed) % sizeof whole;
        memcpy(text, whole, sizeof whole);
        for (int damage = i % 3; damage > 0; damage--)
            text[(size_t)nrand48(seed) % sizeof whole] = bytes[nrand48(seed) % (sizeof bytes - 1)];
        text[length] = '\0';
        assert_agrees(text, length);
    }
}

static void depth_has_a_limit(void **state) {
    (void)state;
    for (size_t depth = PARSE_MAX_DEPTH; depth <= PARSE_MAX_DEPTH + 1; depth++) {
        char text[2 * PARSE_MAX_DEPTH + 3] = "";
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        json_t *parsed = NULL;
        assert_int_equal(parse_json(text, 2 * depth, &parsed) == STATUS_OK,
                         depth == PARSE_MAX_DEPTH);
        json_decref(parsed);
    }
    assert_contains(error_text(), "limit of 32 levels");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_agree),
        cmocka_unit_test(numbers_agree),
        cmocka_unit_test(damaged_texts_agree),
        cmocka_unit_test(depth_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
