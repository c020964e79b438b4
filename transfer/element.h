/* The element types of the copy kernels. Both host code and GPU code include this file. */
#pragma once

#include "base/portable.h"

#include <stdint.h>
#include <string.h>

typedef enum element_type {
    ELEMENT_U8,
    ELEMENT_U16,
    ELEMENT_U32,
    ELEMENT_U64,
    ELEMENT_F32,
    ELEMENT_F64,
} element_type;
#define ELEMENT_NAMES "u8,u16,u32,u64,f32,f64"

PORTABLE unsigned element_bytes(element_type type) {
    return type == ELEMENT_F32 ? 4 : type == ELEMENT_F64 ? 8 : 1U << type;
}

/* The type holds every unsigned integer of this many bits exactly. */
PORTABLE unsigned element_exact_bits(element_type type) {
    return type == ELEMENT_F32 ? 24 : type == ELEMENT_F64 ? 53 : 8 * element_bytes(type);
}

/* Returns the bit pattern that represents such an integer in the type. */
PORTABLE uint64_t element_encode(element_type type, uint64_t number) {
    if (type == ELEMENT_F32) {
        float real = (float)(uint32_t)number;
        uint32_t bits;
        memcpy(&bits, &real, sizeof bits);
        return bits;
    }
    if (type == ELEMENT_F64) {
        double real = (double)(int64_t)number;
        memcpy(&number, &real, sizeof number);
    }
    return number;
}
