# A wheel for auditwheel, which copies in the libraries that its files link, under new names.
#
# It cannot see those that are opened at their first use. So each gets a loader: an empty library
# that links it. The engine opens the loader, and finds the functions through it.
set(loader_prefix _load-)
set_property(SOURCE src/base/library.c server/mhd.c DIRECTORY src server
             APPEND PROPERTY COMPILE_DEFINITIONS "VB_BUNDLE=\"$ORIGIN/${loader_prefix}\"")

file(CONFIGURE OUTPUT loader.c CONTENT "typedef int nothing;\n")
foreach(file libcurl.so.4 libmicrohttpd.so.12 libpq.so.5 librdkafka.so.1)
  add_library(${file} MODULE ${PROJECT_BINARY_DIR}/loader.c)
  set_target_properties(${file} PROPERTIES PREFIX ${loader_prefix} SUFFIX "")
  target_link_directories(${file} PRIVATE ${LOADED_LIBRARY_DIRS})
  target_link_options(${file} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${file} PRIVATE -l:${file})
  install(TARGETS ${file} DESTINATION vecberg)
endforeach()

# The command must lie beside them, and pip puts scripts at no fixed distance from there.
install(PROGRAMS $<TARGET_FILE:vecberg_command> DESTINATION vecberg RENAME _command)
install(PROGRAMS cmake/launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME vecberg)
