#include "record/content.h"

#include "base/alloc.h"

#include <string.h>

#define BYTES(text) text, sizeof(text) - 1
#define PACKED(kind) "it is " kind "; unpack it first, since only gzip is read", true
#define UTF16 "it is UTF-16; save it as UTF-8"
#define PICTURE "it is a picture or a PDF, not JSON", false

/* Any binary file may hold results, unless a row says otherwise. The first match counts. */
static const struct {
    size_t offset;
    const char *signature;
    size_t length;
    const char *refusal;
    bool may_hold_runs;
} kinds[] = {
    {0, BYTES("\xfd\x37zXZ"), PACKED("compressed with xz")},
    {0, BYTES("\x28\xb5\x2f\xfd"), PACKED("compressed with zstd")},
    {4, BYTES("1AY&SY"), PACKED("compressed with bzip2")},
    {0, BYTES("PK\3\4"), PACKED("a zip archive")},
    {257, BYTES("ustar"), "it is a tar archive; unpack it first", true},
    {0, BYTES("\xff\xfe{"), UTF16, true},
    {0, BYTES("\xff\xfe["), UTF16, true},
    {0, BYTES("\xfe\xff\0{"), UTF16, true},
    {0, BYTES("\xfe\xff\0["), UTF16, true},
    {0, BYTES("{\0"), UTF16, true},
    {0, BYTES("\xff\xfe"), UTF16, false},
    {0, BYTES("\xfe\xff"), UTF16, false},
    {0, BYTES("\x89PNG"), PICTURE},
    {0, BYTES("\xff\xd8\xff"), PICTURE},
    {0, BYTES("%PDF-"), PICTURE},
    {0, BYTES("\177ELF"), "it is a program, not JSON", false},
};

/* The bytes below the bell are in no text, not even in the log of a terminal. */
static bool is_binary(const char *head, size_t length) {
    for (size_t i = 0; i < length && i < CONTENT_HEAD_BYTES; i++)
        if ((unsigned char)head[i] < '\a')
            return true;
    return false;
}

const char *content_refusal(const char *head, size_t length, bool *may_hold_runs) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (length >= kinds[i].offset + kinds[i].length &&
            memcmp(head + kinds[i].offset, kinds[i].signature, kinds[i].length) == 0) {
            *may_hold_runs = kinds[i].may_hold_runs;
            return kinds[i].refusal;
        }
    /* A file that starts as JSON is only damaged, and its later runs may be whole. */
    if (!is_binary(head, length) || *head == '{' || *head == '[')
        return NULL;
    *may_hold_runs = true;
    return "it is binary data, not JSON or gzip";
}
