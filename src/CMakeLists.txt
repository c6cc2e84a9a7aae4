file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

# Only these files may use wider instructions, and they are called only after a check at run time.
file(GLOB_RECURSE avx2_sources CONFIGURE_DEPENDS *_avx2.c)
file(GLOB_RECURSE avx512_sources CONFIGURE_DEPENDS *_avx512.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "${avx2}")
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS "${avx512}")
else()
  list(REMOVE_ITEM sources ${avx2_sources} ${avx512_sources})
endif()

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(FILTER sources EXCLUDE REGEX "_neon\\.c$")
endif()

add_library(vecberg_objects OBJECT ${sources})
target_include_directories(vecberg_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(vecberg_objects PRIVATE VB_VERSION="${PROJECT_VERSION}")
target_link_libraries(vecberg_objects PRIVATE vecberg_dependencies)

# The command, the Python extension and the tests link statically, so that each stands alone.
add_library(vecberg_static STATIC $<TARGET_OBJECTS:vecberg_objects>)
target_include_directories(vecberg_static PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(vecberg_static PUBLIC vecberg_dependencies)

add_library(vecberg SHARED $<TARGET_OBJECTS:vecberg_objects>)
target_include_directories(vecberg PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(vecberg PRIVATE vecberg_dependencies)
# Option structs grow from one minor version to the next, so each has its own ABI.
set_target_properties(vecberg PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
