find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
set(package ${CMAKE_CURRENT_BINARY_DIR}/vecberg)

# The limited API of 3.11 lets one build serve every later Python.
Python_add_library(vecberg_python MODULE ${sources})
target_compile_definitions(vecberg_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(vecberg_python PRIVATE vecberg_static)
target_link_options(vecberg_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(vecberg_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so
                                                LIBRARY_OUTPUT_DIRECTORY ${package})

if(NOT SKBUILD)
  # Links to the sources make this folder a PYTHONPATH that is never stale.
  file(GLOB modules CONFIGURE_DEPENDS LIST_DIRECTORIES false vecberg/*)
  file(GLOB old_links ${package}/*.py)
  file(REMOVE ${package}/py.typed ${old_links})
  file(MAKE_DIRECTORY ${package})
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
