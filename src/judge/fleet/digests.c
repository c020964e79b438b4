#include "judge/fleet/digests.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "judge/fleet/fleet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DIGEST_DIGITS = 16, MOST_SEED_DIGITS = 19 };

/* A library that --blas chose is known only by its path, which may hold another version on each
 * host. The default one is given as "OpenBLAS VERSION KERNEL". */
static bool library_is_known(const result *measured) {
    if (!measured->engine || !measured->library)
        return false;
    return strcmp(measured->engine, "blas") != 0 ||
           (strstr(measured->library, "OpenBLAS ") == measured->library &&
            !strstr(measured->library, " through "));
}

static bool is_made_of(const char *text, const char *letters, size_t least, size_t most) {
    size_t length = strspn(text, letters);
    return !text[length] && length >= least && length <= most;
}

static void add_entry(char **list, const char *seed, const char *digest) {
    if (!digest || !is_made_of(digest, "0123456789abcdef", DIGEST_DIGITS, DIGEST_DIGITS) ||
        !is_made_of(seed + (*seed == '-'), "0123456789", 1, MOST_SEED_DIGITS))
        return;
    text_append(list, " ", seed);
    text_append(list, " ", digest);
}

char *digests_list(const result *measured) {
    const json_t *first_seed = json_object_get(measured->details, KEY_SEED);
    if (!json_is_integer(first_seed) || !measured->verified || !library_is_known(measured))
        return NULL;
    char *list = NULL, first[24];
    snprintf(first, sizeof first, "%" JSON_INTEGER_FORMAT, json_integer_value(first_seed));
    add_entry(&list, first, props_text(measured->details, KEY_DIGEST));
    const char *seed;
    json_t *digest;
    json_object_foreach (json_object_get(measured->details, KEY_LATER_DIGESTS), seed, digest)
        add_entry(&list, seed, json_string_value(digest));
    return list;
}

bool digests_next(const char **list, int64_t *seed, uint64_t *digest) {
    if (!**list)
        return false;
    char *end = NULL;
    *seed = strtoll(*list, &end, 10);
    *digest = strtoull(end, &end, 16);
    *list = end;
    return true;
}

/* A missing value hashes like null, false and 0. */
static uint64_t hash_scalar(uint64_t hash, const json_t *value) {
    uint64_t number = (uint64_t)json_integer_value(value) + json_is_true(value);
    return text_hash(hash + number, json_string_value(value));
}

/* Hashes a scalar, or a list or object of scalars. The order of an object's members is ignored. */
static uint64_t hash_value(uint64_t hash, json_t *value) {
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        hash += hash_scalar(text_hash(0, key), member);
    for (size_t i = 0; i < json_array_size(value); i++)
        hash = hash_scalar(hash, json_array_get(value, i));
    return hash_scalar(hash, value);
}

/* `keys` ends with NULL. */
static uint64_t hash_members(uint64_t hash, const json_t *object, const char *const *keys) {
    for (; *keys; keys++)
        hash = hash_value(hash, json_object_get(object, *keys));
    return hash;
}

/* On a CPU, the order of the sums follows from the kernel, which the library's name gives, from how
 * the threads share the work, and from the depth of the blocks. A BLAS may choose these by the
 * CPU's features and caches, which differ between virtual machines on one model. */
uint64_t digests_recipe(const run *record, const result *measured) {
    static const char *const of_device[] = {KEY_NAME, KEY_CACHE_BYTES, "features", NULL};
    static const char *const of_case[] = {KEY_M,       KEY_N,      KEY_K,    KEY_BATCH,
                                          KEY_DTYPE,   KEY_LAYOUT, KEY_INIT, KEY_FAST_ACCUM,
                                          KEY_THREADS, NULL};
    static const char *const of_engine[] = {"workspace_bytes", "environment", "library_threads",
                                            "block_k", NULL};
    static const char *const of_algorithm[] = {KEY_PLACE,   KEY_ID,    "tile_id",
                                               "stages_id", "split_k", NULL};
    const json_t *entry = run_device(record, measured->device);
    int64_t sms = vendor_is_gpu_id(measured->device) ? props_int(entry, KEY_UNITS, 0) : 0;
    uint64_t hash = text_hash((uint64_t)sms, record->version);
    hash = text_hash(text_hash(hash, measured->engine), measured->library);
    hash = hash_members(hash, entry, of_device);
    hash = hash_members(hash, measured->params, of_case);
    hash = hash_members(hash, measured->details, of_engine);
    return hash_members(hash, json_object_get(measured->details, KEY_ALGORITHM), of_algorithm);
}
