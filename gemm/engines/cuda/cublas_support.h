/* Which calls cuBLASLt can do as they were asked, known before it is loaded. */
#pragma once

#include "gemm/engines/engine.h"

/* STATUS_UNSUPPORTED for a type that the GPU lacks, or a layout or alignment that the type's
 * kernels do not take. */
MUST_CHECK status cublas_support_check(const device *gpu, const gemm_call *call);
/* STATUS_FAILED if a variable would make cuBLAS compute `type` in another. */
MUST_CHECK status cublas_environment_check(const device *gpu, dtype type);
/* Saves the variables that are set and bear on a GEMM in the details, under "environment". */
void cublas_environment_record(result *notes);
