/* Our declarations of NCCL against the real header, where the machine has it. */
#include "fabric/collective/cuda/nccl_library.h"
#include "tests/unit.h"

#if __has_include(<nccl.h>)
#include <nccl.h>

#define SAME_TYPE(one, other) __builtin_types_compatible_p(__typeof__(one), other)

static void test_declarations(void **state) {
    (void)state;
    assert_int_equal(sizeof(nccl_id), sizeof(ncclUniqueId));
    assert_int_equal(_Alignof(nccl_id), _Alignof(ncclUniqueId));
    assert_true(sizeof(ncclResult_t) == sizeof(int) && sizeof(ncclDataType_t) == sizeof(int) &&
                sizeof(ncclRedOp_t) == sizeof(int));
    assert_int_equal(ncclSuccess, 0);
    assert_int_equal(NCCL_OP_SUM, ncclSum);
    assert_int_equal(nccl_type_of(DTYPE_F16), ncclFloat16);
    assert_int_equal(nccl_type_of(DTYPE_BF16), ncclBfloat16);
    assert_int_equal(nccl_type_of(DTYPE_F32), ncclFloat32);
    assert_int_equal(nccl_type_of(DTYPE_F64), ncclFloat64);
    assert_int_equal(nccl_type_of(DTYPE_I32), ncclInt32);

    assert_true(SAME_TYPE(ncclGetVersion, ncclResult_t(int *)));
    assert_true(SAME_TYPE(ncclGetErrorString, const char *(ncclResult_t)));
    assert_true(SAME_TYPE(ncclGetLastError, const char *(nccl_comm)));
    assert_true(SAME_TYPE(ncclGetUniqueId, ncclResult_t(ncclUniqueId *)));
    assert_true(SAME_TYPE(ncclCommInitRank, ncclResult_t(nccl_comm *, int, ncclUniqueId, int)));
    assert_true(SAME_TYPE(ncclAllReduce, ncclResult_t(const void *, void *, size_t, ncclDataType_t,
                                                      ncclRedOp_t, nccl_comm, CUstream)));
    assert_true(SAME_TYPE(ncclAllGather, ncclResult_t(const void *, void *, size_t, ncclDataType_t,
                                                      nccl_comm, CUstream)));
    assert_true(
        SAME_TYPE(ncclReduceScatter, ncclResult_t(const void *, void *, size_t, ncclDataType_t,
                                                  ncclRedOp_t, nccl_comm, CUstream)));
    assert_true(SAME_TYPE(
        ncclSend, ncclResult_t(const void *, size_t, ncclDataType_t, int, nccl_comm, CUstream)));
    assert_true(SAME_TYPE(ncclRecv,
                          ncclResult_t(void *, size_t, ncclDataType_t, int, nccl_comm, CUstream)));
    assert_true(SAME_TYPE(ncclGroupStart, ncclResult_t()) &&
                SAME_TYPE(ncclGroupEnd, ncclResult_t()));
    assert_true(SAME_TYPE(ncclCommGetAsyncError, ncclResult_t(nccl_comm, ncclResult_t *)));
    assert_true(SAME_TYPE(ncclCommAbort, ncclResult_t(nccl_comm)));
    assert_true(SAME_TYPE(ncclCommDestroy, ncclResult_t(nccl_comm)));
}
#else
static void test_declarations(void **state) {
    (void)state;
    print_message("nccl.h is not installed\n");
    skip();
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_declarations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
