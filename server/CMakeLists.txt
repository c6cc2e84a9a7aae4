file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(vecberg_server STATIC ${sources})
target_include_directories(vecberg_server PUBLIC .)
target_link_libraries(vecberg_server PUBLIC vecberg_static)

file(GLOB assets CONFIGURE_DEPENDS assets/*)
set_source_files_properties(assets.c PROPERTIES
  OBJECT_DEPENDS "${assets}"
  COMPILE_DEFINITIONS SERVER_ASSETS="${CMAKE_CURRENT_SOURCE_DIR}/assets")
