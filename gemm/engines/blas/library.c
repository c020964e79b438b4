#include "gemm/engines/blas/library.h"

#include "base/alloc.h"
#include "base/library.h"
#include "base/text.h"
#include "device/cpu/features.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_NAME "OpenBLAS"
#define OPTIONAL(symbol, field) \
    { symbol, offsetof(blas_library, field), true }

static const library_symbol symbols[] = {
    OPTIONAL("cblas_sgemm", sgemm),
    OPTIONAL("cblas_dgemm", dgemm),
    OPTIONAL("cblas_shgemm", shgemm),
    OPTIONAL("cblas_sbgemm", sbgemm),
    OPTIONAL("openblas_get_config", get_config),
    OPTIONAL("openblas_get_corename", get_corename),
    OPTIONAL("openblas_get_num_threads", get_threads),
    OPTIONAL("openblas_set_num_threads", set_threads[0]),
    OPTIONAL("MKL_Set_Num_Threads", set_threads[1]),
    OPTIONAL("bli_thread_set_num_threads", set_threads[2]),
    OPTIONAL("omp_set_num_threads", set_threads[3]),
};

/* OpenBLAS's kernels are grouped by the widest vectors that they use, with the best group first. */
static const struct {
    cpu_feature feature;
    const char *kernels;
} generations[] = {
    {CPU_AVX512, "SkylakeX,Cooperlake,SapphireRapids"},
    {CPU_AVX2, "Haswell,Zen,Excavator"},
    {CPU_AVX, "Sandybridge,Bulldozer,Piledriver,Steamroller"},
};
static const char sse_kernels[] =
    "Katmai,Coppermine,Northwood,Prescott,Banias,Atom,Core2,Penryn,"
    "Dunnington,Nehalem,Athlon,Opteron,Opteron_SSE3,Barcelona,Nano,Bobcat";

status blas_library_open(const char *path, blas_library *library) {
    /* Fedora and related distributions install the threaded build under the first name. */
    const char *const openblas[] = {"libopenblasp.so.0", "libopenblas.so.0", "libopenblas.so",
                                    NULL};
    const char *const named[] = {path, NULL};
    void *handle;
    if (library_open(path ? named : openblas, &handle) != STATUS_OK)
        return path
                   ? fail(STATUS_FAILED, "cannot load the --blas library: %s", error_text())
                   : fail(STATUS_FAILED, "cannot load libopenblas.so.0: install OpenBLAS (Debian's "
                                         "libopenblas0), or use --blas LIBRARY or --engine native");
    *library = (blas_library){.name = path ? path : DEFAULT_NAME};
    return library_bind(handle, library->name, symbols, COUNT_OF(symbols), library);
}

bool blas_has_routine(const blas_library *self, dtype type) {
    return (type == DTYPE_F16 && self->shgemm) || (type == DTYPE_BF16 && self->sbgemm) ||
           (type == DTYPE_F32 && self->sgemm) || (type == DTYPE_F64 && self->dgemm);
}

char *blas_title(const blas_library *self) {
    const char *config = self->get_config ? self->get_config() : NULL;
    const char *kernel = self->get_corename ? self->get_corename() : NULL;
    if (!config || !kernel)
        return xstrdup(self->name);
    /* The name and the version come before the build flags. */
    size_t length = strcspn(config, " ");
    if (config[length])
        length += 1 + strcspn(config + length + 1, " ");
    /* A --blas library may link to OpenBLAS and still do its own multiplying, so it is named
     * too. */
    bool named = strcmp(self->name, DEFAULT_NAME) != 0;
    return xformat("%.*s %s%s%s", (int)length, config, kernel, named ? " through " : "",
                   named ? self->name : "");
}

int blas_set_threads(const blas_library *self, int threads) {
    for (size_t i = 0; i < COUNT_OF(self->set_threads); i++)
        if (self->set_threads[i]) {
            self->set_threads[i](threads);
            return self->get_threads ? self->get_threads() : threads;
        }
    return 0;
}

/* Returns the best generation that the CPU can run if `kernel` is known to belong to an older one,
 * and otherwise -1. */
static int better_generation(const char *kernel) {
    int best = -1;
    for (int i = 0; i < (int)COUNT_OF(generations); i++) {
        if (text_find(generations[i].kernels, kernel) >= 0)
            return best;
        if (best < 0 && cpu_has(generations[i].feature))
            best = i;
    }
    return text_find(sse_kernels, kernel) >= 0 ? best : -1;
}

void blas_check_kernel(const blas_library *self, result *notes) {
    const char *kernel = self->get_corename ? self->get_corename() : NULL;
    int better = kernel ? better_generation(kernel) : -1;
    if (better < 0)
        return;
    const char *forced = getenv("OPENBLAS_CORETYPE");
    char *wanted = text_entry(generations[better].kernels, 0);
    char *remedy = forced
                       ? xformat("OPENBLAS_CORETYPE=%s forces it, so unset that variable", forced)
                       : xformat("install a newer OpenBLAS, or set OPENBLAS_CORETYPE=%s", wanted);
    props_set_bool(notes->details, KEY_OLD_BLAS_KERNEL, true);
    result_warn(notes, "OpenBLAS runs its %s kernel on a CPU with %s, which can halve the rate: %s",
                kernel, cpu_feature_name(generations[better].feature), remedy);
    free(remedy);
    free(wanted);
}
