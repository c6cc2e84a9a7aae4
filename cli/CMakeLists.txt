file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_executable(vecberg_command ${sources})
set_target_properties(vecberg_command PROPERTIES OUTPUT_NAME vecberg)
target_include_directories(vecberg_command PRIVATE .)
target_link_libraries(vecberg_command PRIVATE vecberg_server)

if(SKBUILD)
  install(TARGETS vecberg_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
else()
  install(TARGETS vecberg_command)
endif()
