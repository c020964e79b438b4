# `cmake --install` runs this script. It has ${binary} write the man page and the shell completions
# into the installed tree.
function(install_manual form path)
  set(path "${CMAKE_INSTALL_PREFIX}/${path}")
  get_filename_component(target "$ENV{DESTDIR}${path}" ABSOLUTE)
  get_filename_component(folder "${target}" DIRECTORY)
  message(STATUS "Installing: ${target}")
  # Whatever the umask, every user may read these.
  execute_process(COMMAND sh -c [[umask 022 && mkdir -p "$1" && to=$2 && shift 2 && "$@" >"$to"]]
    sh "${folder}" "${target}" ${emulator} "${binary}" manual ${form} RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Could not write ${target}")
  endif()
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${path}" PARENT_SCOPE)
endfunction()

install_manual(man share/man/man1/gemmbench.1)
install_manual(bash share/bash-completion/completions/gemmbench)
# Debian's zsh reads site-functions only under /usr/local.
if(CMAKE_INSTALL_PREFIX MATCHES "(^|/)usr$" AND EXISTS /etc/debian_version)
  install_manual(zsh share/zsh/vendor-completions/_gemmbench)
else()
  install_manual(zsh share/zsh/site-functions/_gemmbench)
endif()
