/* Reads the files of PyTorch's TunableOp, tuned or not. They have no header, and a row such as
 *
 *   GemmStridedBatchedTunableOp_Half_TN,tn_128_256_64_B_96_ld_64_64_128,Gemm_Rocblas_1,0.02
 *
 * gives the type, and then the transposes, m, n, k and batch of a call of a column-major BLAS. */
#pragma once

#include "input/table.h"

/* These two take text from table_text_decode. */
bool tunable_op_is_file(const char *text);
/* Gives what table_pick would give for the same products in a table of shape_columns. The caller
 * clears `contents`, even after an error. */
MUST_CHECK status tunable_op_parse(const char *title, const char *text, table_contents *contents);
