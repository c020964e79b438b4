# Generates the list of commands. Each cli/commands/NAME.c defines `const command NAME_command`.
file(GLOB command_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cli/commands/*.c")
set(declarations "")
set(rows "")
foreach(file IN LISTS command_files)
  get_filename_component(name "${file}" NAME_WE)
  string(APPEND declarations "extern const command ${name}_command;\n")
  string(APPEND rows "&${name}_command, ")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/commands.c" CONTENT [[
#include "cli/command.h"
@declarations@
const command *const commands[] = {@rows@NULL};
]] @ONLY)
target_sources(core PRIVATE "${PROJECT_BINARY_DIR}/generated/commands.c")
