# Defines what `cmake --install` installs, and CPack's .deb and .tar.gz. See docs/installing.md.
# The folders are fixed, not GNUInstallDirs', because the binary looks in ../lib/gemmbench.

# The built and the installed binary get the same library search path. Otherwise CMake would pad the
# built one's with an empty entry, which the loader reads as the working directory.
set_target_properties(gemmbench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS gemmbench RUNTIME DESTINATION bin)
install(FILES README.md DESTINATION share/doc/gemmbench OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/gemmbench)
install(DIRECTORY examples DESTINATION share/doc/gemmbench USE_SOURCE_PERMISSIONS)

install(CODE "set(emulator [[${CMAKE_CROSSCOMPILING_EMULATOR}]])")
install(CODE "set(binary [[$<TARGET_FILE:gemmbench>]])")
install(SCRIPT cmake/install_manuals.cmake)

if(NOT CMAKE_CROSSCOMPILING) # both packages ask this machine about the binary's libraries
  set(CPACK_GENERATOR TGZ)
  find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
  if(DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_FILE_NAME gemmbench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  if(NOT HAVE_CUDA)
    string(APPEND CPACK_PACKAGE_FILE_NAME -cpu-only)
  endif()
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GEMM and bandwidth benchmarks that verify their results")
  set(CPACK_PACKAGE_DESCRIPTION
    "Measures CPUs and NVIDIA GPUs, verifies the results, and says whether\nthey are normal.")
  set(CPACK_PACKAGE_CONTACT "not stated" CACHE STRING "The Maintainer field of the .deb")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION utils)
  set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_SOURCE_DIR}/cmake/package_formats.cmake")
  set(CPACK_GEMMBENCH_BUILD "${PROJECT_BINARY_DIR}")
  include(CPack)

  install(CODE "set(bundler [[${PROJECT_SOURCE_DIR}/scripts/bundle-libraries.sh]])"
    COMPONENT libraries EXCLUDE_FROM_ALL)
  install(CODE [[
    execute_process(COMMAND "${bundler}" "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}"
      RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "Could not add the libraries")
    endif()
  ]] COMPONENT libraries EXCLUDE_FROM_ALL)
endif()
