#include "gemm/engines/native/kernel.h"

#include "base/alloc.h"
#include "device/cpu/peak.h"

const kernel *kernel_at(dtype type, size_t index) {
    const kernel *const lists[] = {avx512_kernels, avx2_kernels, neon_kernels, portable_kernels};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const kernel *row = lists[i]; row->name; row++)
            if (row->type == type && (row->portable || cpu_has(row->needs)) && index-- == 0)
                return row;
    return NULL;
}

const kernel *kernel_best(dtype type) {
    const kernel *first = kernel_at(type, 0);
    if (first && first->a_format == WORD_BF16_PAIR && !cpu_bf16_is_fast())
        return kernel_at(type, 1);
    return first;
}
