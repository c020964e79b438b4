cmake_minimum_required(VERSION 3.18)
project(gemmbench VERSION 0.2.0 LANGUAGES C)

option(GEMMBENCH_CUDA "Measure GPUs, if a CUDA Toolkit is found" ON)
option(GEMMBENCH_TESTS "Build the tests, if cmocka is found" ON)
option(GEMMBENCH_WERROR "Treat warnings as errors" OFF)
set(GEMMBENCH_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow)
if(GEMMBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(GEMMBENCH_SANITIZE)
  add_compile_options(-fsanitize=${GEMMBENCH_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${GEMMBENCH_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET hwloc>=2.0 jansson>=2.11 liburing libmagic
  zlib)
# These two have no pkg-config file.
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_HEADERS csv.h REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
find_path(UNISTRING_HEADERS unistr.h REQUIRED)

# Everything but main, so that tests link what ships. A source in a folder named after an optional
# library (cuda/, mpi/, ucx/) is added by that library's file in cmake/optional/.
file(GLOB_RECURSE product_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  cli/*.c accept/*.c overview/*.c sharding/*.c fabric/*.c gemm/*.c transfer/*.c src/*.c)
set(core_sources ${product_sources})
list(FILTER core_sources EXCLUDE REGEX "/(cuda|mpi|ucx)/|^cli/main.c$")
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC . src)
target_compile_definitions(core PUBLIC GEMMBENCH_VERSION="${PROJECT_VERSION}")
target_include_directories(core SYSTEM PUBLIC "${CSV_HEADERS}" "${UNISTRING_HEADERS}")
target_link_libraries(core PUBLIC PkgConfig::LINKED "${CSV_LIBRARY}" "${UNISTRING_LIBRARY}"
  Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(gemmbench cli/main.c)
target_link_libraries(gemmbench PRIVATE core)

include(cmake/embed.cmake)
include(cmake/commands.cmake)
file(GLOB optional_parts CONFIGURE_DEPENDS cmake/optional/*.cmake)
foreach(part IN LISTS optional_parts)
  include("${part}")
endforeach()

if(GEMMBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
