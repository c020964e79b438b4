# Preloaded into the binary, to plant faults in its calls to the clocks, the disk and UCX.
add_library(io_faults SHARED clock.c disk.c ucx.c)
target_link_libraries(io_faults PRIVATE ${CMAKE_DL_LIBS})
