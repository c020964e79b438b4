/* Makes A and B, on whichever device holds them. */
#pragma once

#include "gemm/problem.h"

typedef enum operand_name { OPERAND_A, OPERAND_B } operand_name;

operand_rule operand_rule_of(const gemm_problem *problem, operand_name name);
/* The problem's slice of the operand, in its layout. */
operand_view operand_view_of(const gemm_problem *problem, operand_name name);
double operand_bytes(const gemm_problem *problem, operand_name name);

/* `count` values from (outer, k) on, along K or across it. */
void operand_line(const operand_rule *rule, uint32_t outer, uint32_t k, bool along_k, size_t count,
                  double *values);
/* Queues the filling of device memory. The CPU does it on `threads` threads. */
MUST_CHECK status operand_fill(stream *queue, int threads, const operand_view *view, void *memory);
