/* Generates an operand on an NVIDIA GPU. See operand_fill in gemm/operands.h. */
#pragma once

#include "device/device.h"
#include "gemm/operand_value.h"

MUST_CHECK status cuda_operand_fill(stream *queue, int threads, const operand_view *view,
                                    void *memory);
