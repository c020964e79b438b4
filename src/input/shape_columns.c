#include "input/shape_columns.h"

const table_column shape_columns[SHAPE_COLUMN_COUNT + 1] = {
    [SHAPE_M] = {"m", COLUMN_COUNT, true, 0},
    [SHAPE_N] = {"n", COLUMN_COUNT, true, 0},
    [SHAPE_K] = {"k", COLUMN_COUNT, true, 0},
    [SHAPE_NAME] = {"name,label,shape_name,layer_name,layer,op_name", COLUMN_TEXT, false, 0},
    [SHAPE_BATCH] = {"batch,batch_count,batchcount,batch_size", COLUMN_COUNT, false, 0},
    /* AITER has q_dtype_w. An early hipblaslt-bench printed only d_type, the type of the output. */
    [SHAPE_DTYPE] = {"dtype,a_type,a_dtype,dtype_a,in_dtype,indtype,input_type,input_dtype,"
                     "data_type,datatype,precision,prec,q_dtype_w,d_type",
                     COLUMN_TEXT, false, 0},
    [SHAPE_B_TYPE] = {"b_type,b_dtype,dtype_b,w_dtype,weight_dtype,q_dtype_w", COLUMN_TEXT, false,
                      0},
    [SHAPE_TYPE] = {"type", COLUMN_TEXT, false, 0},
    [SHAPE_COMPUTE] = {"compute_type,op_class", COLUMN_TEXT, false, 0},
    [SHAPE_LAYOUT] = {"layout,trans,transpose", COLUMN_TEXT, false, 0},
    [SHAPE_TRANS_A] = {"trans_a,transa,transpose_a,transposea,a_transpose,a_t,ta", COLUMN_TEXT,
                       false, 0},
    [SHAPE_TRANS_B] = {"trans_b,transb,transpose_b,transposeb,b_transpose,b_t,tb", COLUMN_TEXT,
                       false, 0},
    [SHAPE_LDA] = {"lda", COLUMN_TEXT, false, 0},
    [SHAPE_A] = {"a", COLUMN_TEXT, false, 0},
    [SHAPE_B] = {"b", COLUMN_TEXT, false, 0},
    [SHAPE_C] = {"c", COLUMN_TEXT, false, 0},
};

column_key shape_key(shape_column column) {
    return table_column_key(&shape_columns[column]);
}
