# If MPI is found, this builds the module that `shard` opens when a launcher has started it. The
# binary itself does not link MPI.
option(GEMMBENCH_MPI "Shard across processes, if MPI is found" ON)
if(GEMMBENCH_MPI)
  list(APPEND CMAKE_SYSTEM_PROGRAM_PATH /usr/lib64/openmpi/bin) # Fedora keeps it off the PATH
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(NOT (GEMMBENCH_MPI AND MPI_C_FOUND))
  message(STATUS "No MPI in use: shard runs within one process only")
  return()
endif()

add_library(gemmbench-mpi MODULE fabric/job/mpi/module.c)
target_include_directories(gemmbench-mpi PRIVATE . src)
target_link_libraries(gemmbench-mpi PRIVATE MPI::MPI_C)
set_target_properties(gemmbench-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(gemmbench gemmbench-mpi)
install(TARGETS gemmbench-mpi LIBRARY DESTINATION lib/gemmbench)
