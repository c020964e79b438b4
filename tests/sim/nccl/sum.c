#include "nccl/sum.h"

#include "base/number.h"

bool sum_type(ncclDataType_t type, dtype *found, size_t *size) {
    static const struct {
        dtype type;
        size_t size;
    } types[ncclNumTypes] = {[ncclInt32] = {DTYPE_I32, 4},
                             [ncclFloat16] = {DTYPE_F16, 2},
                             [ncclFloat32] = {DTYPE_F32, 4},
                             [ncclFloat64] = {DTYPE_F64, 8},
                             [ncclBfloat16] = {DTYPE_BF16, 2}};
    if ((unsigned)type >= ncclNumTypes)
        return false;
    *found = types[type].type;
    *size = types[type].size;
    return *size != 0;
}

void sum_add(dtype type, ncclRedOp_t reduction, void *total, const void *more, size_t count) {
    if (type == DTYPE_F32 && reduction == ncclSum) {
        for (size_t i = 0; i < count; i++)
            ((float *)total)[i] += ((const float *)more)[i];
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double one = number_load(type, total, i), other = number_load(type, more, i);
        double value = one + other;
        if (reduction != ncclSum)
            value = (other > one) == (reduction == ncclMax) ? other : one;
        number_store(type, total, i, type == DTYPE_I32 ? (int32_t)(uint32_t)(int64_t)value : value);
    }
}
