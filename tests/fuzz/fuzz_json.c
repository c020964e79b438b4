/* The quick way into JSON accepts what Jansson accepts, within the limit on depth, and gives the
 * same values in the same order, to the last bit. */
#include "fuzz.h"

#include "base/sizes.h"
#include "record/parse.h"

static size_t depth_of(json_t *value) {
    size_t deepest = 0, index;
    const char *key;
    json_t *inner;
    json_object_foreach (value, key, inner)
        deepest = size_max(deepest, depth_of(inner));
    json_array_foreach (value, index, inner)
        deepest = size_max(deepest, depth_of(inner));
    return deepest + (json_is_object(value) || json_is_array(value));
}

static void require_same(const json_t *ours, const json_t *theirs) {
    char *one = json_dumps(ours, JSON_ENCODE_ANY), *other = json_dumps(theirs, JSON_ENCODE_ANY);
    require(one && other && strcmp(one, other) == 0);
    free(other);
    free(one);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    json_t *ours = NULL;
    json_t *theirs = json_loadb(text, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    status outcome = parse_json(text, size, &ours);
    require((outcome == STATUS_OK) == (theirs && depth_of(theirs) <= PARSE_MAX_DEPTH));
    if (outcome == STATUS_OK)
        require_same(ours, theirs);
    else
        fuzz_require_refusal(outcome, "it ");
    json_decref(theirs);
    json_decref(ours);
    free(text);
    return 0;
}
