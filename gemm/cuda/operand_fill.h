/* operand_fill on a GPU. */
#pragma once

#include "device/device.h"
#include "gemm/operand_value.h"

MUST_CHECK status cuda_operand_fill(stream *queue, int threads, const operand_view *view,
                                    void *memory);
