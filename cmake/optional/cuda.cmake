# If there is a CUDA Toolkit, this builds the sources in cuda/ folders and embeds each NAME.cu as
# NAME_image. Only the headers and nvcc are used; NVIDIA's libraries are opened at run time.
set(GEMMBENCH_CUDA_ARCHS "" CACHE STRING
  "Compute capabilities to compile for, such as 80;90. Empty: one for each family that nvcc knows")

if(GEMMBENCH_CUDA)
  find_program(NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(GEMMBENCH_CUDA AND NVCC)
  get_filename_component(toolkit "${NVCC}" REALPATH)
  get_filename_component(toolkit "${toolkit}/../.." ABSOLUTE)
  find_path(CUDA_HEADERS cublasLt.h HINTS "${toolkit}" ENV CUDA_HOME PATH_SUFFIXES include
    targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include)
endif()
if(NOT (GEMMBENCH_CUDA AND NVCC AND CUDA_HEADERS))
  message(STATUS "No CUDA Toolkit in use (nvcc and cublasLt.h): this build measures CPUs only")
  return()
endif()
set(HAVE_CUDA ON)

execute_process(COMMAND "${NVCC}" --list-gpu-arch OUTPUT_VARIABLE known RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${NVCC} --list-gpu-arch failed; -DGEMMBENCH_CUDA=OFF builds for CPUs only")
endif()
set(archs ${GEMMBENCH_CUDA_ARCHS})
if(NOT archs)
  # Machine code runs on later minor versions of its family.
  foreach(arch 70 75 80 90 100 120)
    if(known MATCHES "compute_${arch}\n")
      list(APPEND archs ${arch})
    endif()
  endforeach()
endif()
list(GET archs 0 oldest)
set(gencode -gencode arch=compute_${oldest},code=compute_${oldest}) # PTX, for later families
foreach(arch IN LISTS archs)
  list(APPEND gencode -gencode arch=compute_${arch},code=sm_${arch})
endforeach()

set(cuda_sources ${product_sources})
list(FILTER cuda_sources INCLUDE REGEX "/cuda/")
target_sources(core PRIVATE ${cuda_sources})
target_include_directories(core SYSTEM PUBLIC "${CUDA_HEADERS}")
target_compile_definitions(core PUBLIC HAVE_CUDA)

file(GLOB_RECURSE KERNEL_SOURCES CONFIGURE_DEPENDS
  fabric/*.cu gemm/*.cu transfer/*.cu sharding/*.cu src/*.cu)
if(POLICY CMP0116) # from CMake 3.20 on, every generator reads the list of headers that nvcc writes
  cmake_policy(SET CMP0116 NEW)
else()
  file(GLOB_RECURSE every_header CONFIGURE_DEPENDS fabric/*h gemm/*h transfer/*h sharding/*h src/*h)
endif()

# A driver refuses code from a toolkit that is newer than itself. So the PTX is relabelled as CUDA
# 12.0's (PTX 8.0) for Volta, and embedded beside the fatbin as a fallback. The fatbin is assembled
# from the relabelled PTX, so the build fails if the PTX needs anything newer.
foreach(kernel IN LISTS KERNEL_SOURCES)
  get_filename_component(name "${kernel}" NAME_WE)
  set(stem "${PROJECT_BINARY_DIR}/generated/${name}")
  if(NOT every_header)
    set(listed_headers DEPFILE "${stem}.d")
  endif()
  add_custom_command(OUTPUT "${stem}.fatbin" "${stem}.ptx"
    COMMAND "${NVCC}" --ptx -arch=compute_75 -Wno-deprecated-gpu-targets
            -MMD -MF "${stem}.d" -MT "${stem}.fatbin"
            "-I${PROJECT_SOURCE_DIR}" "-I${PROJECT_SOURCE_DIR}/src" -o "${stem}.ptx" "${kernel}"
    COMMAND sed -i -e "s/^[.]version .*/.version 8.0/" -e "s/^[.]target .*/.target sm_70/"
            "${stem}.ptx"
    COMMAND "${NVCC}" --fatbin ${gencode} -Wno-deprecated-gpu-targets -o "${stem}.fatbin"
            "${stem}.ptx"
    DEPENDS "${kernel}" ${every_header} ${listed_headers} VERBATIM)
  embed_file(${name}_fatbin "${stem}.fatbin")
  embed_file(${name}_ptx "${stem}.ptx")
  file(CONFIGURE OUTPUT "${stem}_image.c" CONTENT [[
#include "device/cuda/kernel.h"
extern const unsigned char @name@_fatbin[], @name@_ptx[];
const cuda_image @name@_image = {@name@_fatbin, @name@_ptx};
]] @ONLY)
  target_sources(core PRIVATE "${stem}_image.c")
endforeach()
