#include "base/dtype.h"

#include "base/text.h"

static const struct {
    const char *name;
    size_t size;
    int precision;
    dtype product;
    const char *spellings;
} types[] = {
    [DTYPE_F16] = {"f16", 2, 11, DTYPE_F16, "f16,fp16,float16,half"},
    [DTYPE_BF16] = {"bf16", 2, 8, DTYPE_BF16, "bf16,bfloat16"},
    [DTYPE_F32] = {"f32", 4, 24, DTYPE_F32, "f32,fp32,float32,float,single"},
    [DTYPE_F64] = {"f64", 8, 53, DTYPE_F64, "f64,fp64,float64,double"},
    [DTYPE_TF32] = {"tf32", 4, 11, DTYPE_F32, "tf32,tfloat32,tensorfloat32"},
    [DTYPE_FP8] = {"fp8", 1, 4, DTYPE_BF16, "fp8,f8,float8,e4m3,fp8_e4m3,float8_e4m3fn"},
    [DTYPE_I8] = {"i8", 1, 0, DTYPE_I32, "i8,int8,s8"},
    [DTYPE_I32] = {"i32", 4, 0, DTYPE_I32, "i32"},
};

const char *dtype_name(dtype type) {
    return types[type].name;
}

size_t dtype_size(dtype type) {
    return types[type].size;
}

int dtype_precision(dtype type) {
    return types[type].precision;
}

dtype dtype_product(dtype type) {
    return types[type].product;
}

bool dtype_parse(const char *text, dtype *type) {
    for (int each = 0; each < DTYPE_INPUT_COUNT; each++)
        if (text_find(types[each].spellings, text) >= 0) {
            *type = (dtype)each;
            return true;
        }
    return false;
}
