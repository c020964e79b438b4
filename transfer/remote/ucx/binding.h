/* Loads UCX at run time and binds its functions. */
#pragma once

#include "base/status.h"

#include <ucp/api/ucp.h>

#define UCX_CALLS(X)              \
    X(ucp_get_version)            \
    X(ucp_get_version_string)     \
    X(ucp_config_read)            \
    X(ucp_config_modify)          \
    X(ucp_config_release)         \
    X(ucp_init_version)           \
    X(ucp_context_query)          \
    X(ucp_cleanup)                \
    X(ucp_worker_create)          \
    X(ucp_worker_get_address)     \
    X(ucp_worker_release_address) \
    X(ucp_worker_progress)        \
    X(ucp_worker_destroy)         \
    X(ucp_mem_map)                \
    X(ucp_mem_query)              \
    X(ucp_mem_unmap)              \
    X(ucp_rkey_pack)              \
    X(ucp_rkey_buffer_release)    \
    X(ucp_rkey_ptr)               \
    X(ucp_rkey_destroy)           \
    X(ucp_ep_create)              \
    X(ucp_ep_rkey_unpack)         \
    X(ucp_ep_print_info)          \
    X(ucp_ep_flush_nbx)           \
    X(ucp_ep_close_nbx)           \
    X(ucp_put_nbx)                \
    X(ucp_get_nbx)                \
    X(ucp_request_check_status)   \
    X(ucp_request_free)           \
    X(ucs_status_string)

typedef struct ucx_calls {
#define UCX_MEMBER(call) __typeof__(call) *(call);
    UCX_CALLS(UCX_MEMBER)
#undef UCX_MEMBER
} ucx_calls;

/* This is valid once ucx_load has succeeded. */
extern ucx_calls ucx;

/* The first call changes the environment, so it must come before any thread that might read the
 * environment. */
MUST_CHECK status ucx_load(void);
/* Anything but success is STATUS_FAILED, described with the call's name. */
MUST_CHECK status ucx_check(ucs_status_t code, const char *call);

#define UCX_CALL(call, ...) ucx_check(ucx.call(__VA_ARGS__), #call)
