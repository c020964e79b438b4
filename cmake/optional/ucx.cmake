# If UCX's headers are found, this builds the sources in ucx/ folders. The library itself is opened
# at run time.
option(GEMMBENCH_UCX "Offer serve and remote, if UCX's headers are found" ON)

if(GEMMBENCH_UCX)
  pkg_check_modules(UCX QUIET ucx>=1.12)
endif()
if(NOT (GEMMBENCH_UCX AND UCX_FOUND))
  message(STATUS "No UCX 1.12 or later in use (libucx-dev): serve and remote will not run")
  return()
endif()

set(ucx_sources ${product_sources})
list(FILTER ucx_sources INCLUDE REGEX "/ucx/")
target_sources(core PRIVATE ${ucx_sources})
target_include_directories(core SYSTEM PRIVATE ${UCX_INCLUDE_DIRS})
target_compile_definitions(core PUBLIC HAVE_UCX)
