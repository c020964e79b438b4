# Every test_*.c below here is a cmocka program, and every test_*.py a black-box test.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
# The system's Python comes first, because that is the one for which jsonschema is installed.
find_program(GEMMBENCH_PYTHON python3 HINTS /usr/bin
  DOC "The Python that runs the tests; it needs jsonschema")
if(NOT CMOCKA_FOUND OR NOT GEMMBENCH_PYTHON)
  message(STATUS "No cmocka or no python3: the tests are left out")
  return()
endif()

# Stand-ins for libraries: a folder with a CMakeLists.txt of its own.
file(GLOB stand_ins CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file IN LISTS stand_ins)
  get_filename_component(folder "${list_file}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

string(REPLACE ";" ":" emulator "${CMAKE_CROSSCOMPILING_EMULATOR}")
set(environment "GEMMBENCH_BUILD=${PROJECT_BINARY_DIR}" "GEMMBENCH_EMULATOR=${emulator}"
  "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
if(GEMMBENCH_SANITIZE MATCHES "thread")
  # UCX's hook on madvise takes a lock in an ending thread, which the sanitizer has let go of.
  list(APPEND environment UCX_MEM_EVENTS=n
    "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/tsan.supp'")
endif()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.c test_*.py)
foreach(file IN LISTS tests)
  string(REGEX REPLACE "test_(.*)\\.(c|py)$" "\\1" name "${file}")
  string(REPLACE "/" "." name "${name}")
  if(file MATCHES "\\.py$")
    string(APPEND name ".py")
    add_test(NAME ${name} COMMAND "${GEMMBENCH_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  elseif(HAVE_CUDA OR NOT file MATCHES "(^|/)(cuda|sim)/")
    add_executable(${name} "${file}")
    target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
  else()
    continue()
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
