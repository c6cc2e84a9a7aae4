file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(vecberg_server STATIC ${sources})
target_include_directories(vecberg_server PUBLIC .)
target_link_libraries(vecberg_server PUBLIC vecberg_static)
