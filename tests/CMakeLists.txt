pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC vecberg_static PkgConfig::CMOCKA)

# tests/base/arena_test.c becomes the program and the test `base_arena_test`.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(source MATCHES "^server/")
    target_link_libraries(${name} PRIVATE vecberg_server)
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The example is built as a user's program is: on the shared library and the public headers alone.
add_executable(example_search ${PROJECT_SOURCE_DIR}/examples/search.c)
target_link_libraries(example_search PRIVATE vecberg)

add_subdirectory(faults)
add_subdirectory(fuzz)
