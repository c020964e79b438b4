#include "base/alloc.h"
#include "base/random.h"
#include "transfer/remote/protocol/message.h"

#include "tests/unit.h"

#include <stdlib.h>

static const unsigned char secret[] = {0, 0xff, 'a', 0x10, '\n'};

static unsigned char *encode_hello(size_t *count) {
    json_t *body = json_object();
    message_set_bytes(body, "token", secret, sizeof secret);
    unsigned char *bytes = message_encode(MESSAGE_HELLO, body, count);
    json_decref(body);
    return bytes;
}

static void a_message_arrives_only_when_whole(void **state) {
    (void)state;
    size_t count, used, length;
    unsigned char *bytes = encode_hello(&count);
    message parsed;
    for (size_t part = 0; part < count; part++) {
        assert_ok(message_parse(bytes, part, &parsed, &used));
        assert_int_equal(parsed.kind, MESSAGE_NONE);
    }
    assert_ok(message_parse(bytes, count + 1, &parsed, &used));
    assert_int_equal(parsed.kind, MESSAGE_HELLO);
    assert_int_equal(used, count);
    unsigned char *shown = message_bytes(parsed.body, "token", &length);
    assert_int_equal(length, sizeof secret);
    assert_memory_equal(shown, secret, length);
    free(shown);
    message_clear(&parsed);
    free(bytes);
}

static void expect_refusal(const void *bytes, size_t count, const char *why) {
    message parsed;
    size_t used;
    assert_int_equal(message_parse(bytes, count, &parsed, &used), STATUS_FAILED);
    assert_null(parsed.body);
    assert_contains(error_text(), why);
}

static void a_bad_header_is_refused_at_once(void **state) {
    (void)state;
    expect_refusal("GE", 2, "protocol");
    expect_refusal("GMBR\0\2\0\1\0\0\0\2", 12, "version 2");
    expect_refusal("GMBR\0\1\0\0\0\0\0\2", 12, "kind");
    expect_refusal("GMBR\0\1\1\1\0\0\0\2", 12, "kind");
    expect_refusal("GMBR\0\1\0\1\xff\xff\xff\xff", 12, "more than");
    expect_refusal("GMBR\0\1\0\1\0\0\0\2[]", 14, "object");
}

static void fields_are_checked(void **state) {
    (void)state;
    static const struct {
        message_kind kind;
        const char *body, *why;
    } cases[] = {
        {MESSAGE_HELLO, "{}", "'token'"},
        {MESSAGE_HELLO, "{\"token\":\"abc\"}", "'token'"},
        {MESSAGE_HELLO, "{\"token\":\"zz\"}", "'token'"},
        {MESSAGE_ADMITTED, "{\"busy\":1}", "'busy'"},
        {MESSAGE_OFFER, "{\"worker\":\"\",\"key\":\"\",\"address\":-1}", "'address'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t count;
        json_t *body = json_loads(cases[i].body, 0, NULL);
        unsigned char *bytes = message_encode(cases[i].kind, body, &count);
        expect_refusal(bytes, count, cases[i].why);
        free(bytes);
        json_decref(body);
    }
}

static void damage_is_refused_or_harmless(void **state) {
    (void)state;
    int accepted = 0;
    for (uint64_t seed = 0; seed < 5000; seed++) {
        size_t count, used, length;
        unsigned char *bytes = encode_hello(&count);
        bytes[random_draw(seed, 0) % count] = (unsigned char)random_draw(seed, 1);
        message parsed;
        if (message_parse(bytes, count, &parsed, &used) == STATUS_OK &&
            parsed.kind == MESSAGE_HELLO) {
            free(message_bytes(parsed.body, "token", &length));
            assert_int_equal(length, sizeof secret);
            accepted++;
        }
        assert_in_range(used, 0, count);
        message_clear(&parsed);
        free(bytes);
    }
    assert_in_range(accepted, 1, 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_arrives_only_when_whole),
        cmocka_unit_test(a_bad_header_is_refused_at_once),
        cmocka_unit_test(fields_are_checked),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
