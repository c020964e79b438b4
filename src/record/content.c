#include "record/content.h"

#include "base/alloc.h"

#include <string.h>

#define BYTES(text) text, sizeof(text) - 1
#define PACKED(kind) "it is " kind "; unpack it first, since only gzip is read", true
#define UTF16 "it is UTF-16; save it as UTF-8"
#define DOCUMENT "it is a workbook or a document, not JSON", false
#define PICTURE "it is a picture or a PDF, not JSON", false

/* The first match counts. A file of any other kind is searched for runs, as text is. */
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
    {0, BYTES("\x04\x22\x4d\x18"), PACKED("compressed with lz4")},
    {0, BYTES("\x5d\0\0"), PACKED("compressed with lzma")},
    {0, BYTES("LZIP\1"), PACKED("compressed with lzip")},
    {0, BYTES("\x89LZO"), PACKED("compressed with lzop")},
    {0, BYTES("\x1f\x9d"), PACKED("packed by compress")},
    {0, BYTES("\x1f\x8b"), "it is gzip inside gzip; unpack it once", true},
    {0, BYTES("7z\xbc\xaf"), PACKED("a 7z archive")},
    {0, BYTES("Rar!\x1a"), PACKED("a RAR archive")},
    /* An office suite's files are zip archives, which the name of their first member gives away. */
    {30, BYTES("[Content_Types].xml"), DOCUMENT},
    {30, BYTES("_rels/"), DOCUMENT},
    {30, BYTES("docProps/"), DOCUMENT},
    {30, BYTES("xl/"), DOCUMENT},
    {30, BYTES("mimetype"), DOCUMENT},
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

const char *content_refusal(const char *head, size_t length, bool *may_hold_runs) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (length >= kinds[i].offset + kinds[i].length &&
            memcmp(head + kinds[i].offset, kinds[i].signature, kinds[i].length) == 0) {
            *may_hold_runs = kinds[i].may_hold_runs;
            return kinds[i].refusal;
        }
    return NULL;
}
