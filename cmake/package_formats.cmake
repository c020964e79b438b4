# CPack reads this once for each format: the archive carries its libraries, and the .deb names them.

# Lists the Debian packages of the libraries that FILE links to. CPack's own search is not used,
# because it would make MPI a hard dependency.
function(packages_linked_by file result)
  set(folder "${CPACK_GEMMBENCH_BUILD}/shlibdeps")
  file(WRITE "${folder}/debian/control" "")
  execute_process(COMMAND dpkg-shlibdeps -O "${CPACK_GEMMBENCH_BUILD}/${file}"
    WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE line ERROR_VARIABLE why)
  if(line MATCHES "shlibs:Depends=([^\n]+)")
    set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  else()
    message(FATAL_ERROR "${file} links a library that is in no Debian package, so only "
                        "`cpack -G TGZ` can work:\n${why}")
  endif()
endfunction()

if(CPACK_GENERATOR STREQUAL "DEB")
  packages_linked_by(gemmbench linked)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "${linked}, libopenblas0-pthread | libopenblas0")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libucx0)
  if(EXISTS "${CPACK_GEMMBENCH_BUILD}/libgemmbench-mpi.so")
    packages_linked_by(libgemmbench-mpi.so linked)
    string(REGEX REPLACE "libc6[^,]*, " "" linked "${linked}")
    string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", ${linked}")
  endif()
else()
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_GEMMBENCH_BUILD};gemmbench;libraries;/")
endif()
