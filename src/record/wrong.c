#include "record/wrong.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct meaning {
    const char *benchmarks; /* separated by commas */
    const char *brief, *gpu_remedy, *cpu_remedy;
} meaning;

#define REMEDY_DIMMS "Take the node out of service, and see its EDAC counters and the BMC's log"

/* The last row stands for any other benchmark, and for a fault that is not one device's. */
static const meaning meanings[] = {
    {BENCHMARK_GEMM "," BENCHMARK_BURN "," BENCHMARK_SHARD, "computes wrong results",
     "Take the GPU out of service, and return it if this repeats after a reset",
     "Repeat it with gemm --engine native, to tell a faulty library from a faulty CPU"},
    {BENCHMARK_MEMTEST, "has faulty memory",
     "Take the GPU out of service, see its remapped rows, and return it if this repeats",
     REMEDY_DIMMS},
    {BENCHMARK_KERNEL, "corrupts data in its own memory",
     "Take the GPU out of service, and run gemmbench memtest on it", REMEDY_DIMMS},
    {BENCHMARK_COPY, "corrupts data in copies",
     "Take the GPU out of service, reseat it, and return it if this repeats", REMEDY_DIMMS},
    {"", "gave wrong data in an exchange",
     "Take the node out of service, and see dmesg and nvidia-smi nvlink -e",
     "Let gemmbench scan find the host or the link"},
};

static const meaning *meaning_of(const result *wrong) {
    const meaning *found = meanings;
    while (*found->benchmarks && text_find(found->benchmarks, wrong->benchmark) < 0)
        found++;
    return found;
}

/* Returns the type of a product, the way of a copy, or else the benchmark's name. */
static char *name_case(const result *wrong) {
    const char *type = props_text(wrong->params, KEY_DTYPE);
    const char *from = props_text(wrong->params, KEY_SRC), *to = props_text(wrong->params, KEY_DST);
    if (type && text_find(meanings[0].benchmarks, wrong->benchmark) >= 0)
        return xstrdup(type);
    if (from && to && strcmp(from, to) != 0)
        return xformat("%s to %s", from, to);
    return xstrdup(wrong->benchmark);
}

void wrong_describe(finding *found, const result *wrong) {
    const meaning *means = found->device ? meaning_of(wrong) : &meanings[COUNT_OF(meanings) - 1];
    char *name = name_case(wrong);
    char *brief = xformat(
        "%s (%s)",
        found->device ? means->brief : "data arrived wrong, and no one device is to blame", name);
    props_set_text(found->details, KEY_BRIEF, brief);
    props_set_text(found->details, KEY_CASE, name);
    props_set_text(found->details, KEY_REMEDY,
                   result_is_on(wrong, "cpu") ? means->cpu_remedy : means->gpu_remedy);
    free(brief);
    free(name);
}
