/* The kernel that writes an operand from its rule. Indices are 64-bit, because a matrix may have
 * more than 2^32 elements. */
#include "gemm/operand_value.h"

extern "C" __global__ void operand_fill(operand_view view, void *memory) {
    size_t count = (size_t)view.rows * view.columns, step = (size_t)gridDim.x * blockDim.x;
    size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    /* The row and column are updated by addition, because a 64-bit division would cost more than
     * computing the value. */
    size_t row = index / view.columns, column = index % view.columns;
    size_t row_step = step / view.columns, column_step = step % view.columns;
    for (; index < count; index += step) {
        double value = operand_view_value(&view, (uint32_t)row, (uint32_t)column);
        number_store(view.rule.type, memory, index, value);
        row += row_step;
        column += column_step;
        if (column >= view.columns) {
            column -= view.columns;
            row++;
        }
    }
}
