file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_executable(vecberg_command ${sources})
set_target_properties(vecberg_command PROPERTIES OUTPUT_NAME vecberg)
target_include_directories(vecberg_command PRIVATE .)
target_link_libraries(vecberg_command PRIVATE vecberg_server)

file(GLOB shell_scripts shells/*)
set_source_files_properties(commands/completion.c PROPERTIES
  OBJECT_DEPENDS "${shell_scripts}"
  COMPILE_DEFINITIONS CLI_SHELLS="${CMAKE_CURRENT_SOURCE_DIR}/shells")

add_custom_command(OUTPUT vecberg.1.gz DEPENDS vecberg_command
  COMMAND vecberg_command manual > vecberg.1
  COMMAND gzip --best --force --no-name vecberg.1)
add_custom_target(vecberg_manual ALL DEPENDS vecberg.1.gz)
