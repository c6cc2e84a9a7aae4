include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vecberg)

install(TARGETS vecberg EXPORT vecberg)
install(DIRECTORY include/vecberg TYPE INCLUDE)

# The shared library keeps its dependencies private, so its exported target is the whole config.
install(EXPORT vecberg NAMESPACE vecberg:: FILE vecbergConfig.cmake DESTINATION ${config_folder})
write_basic_package_version_file(vecbergConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/vecbergConfigVersion.cmake DESTINATION ${config_folder})

# Paths are relative to the file itself, so that `cmake --install --prefix` keeps them right.
file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT vecberg.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@include_from_pc@

Name: vecberg
Description: Vector search in Apache Iceberg tables
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lvecberg
]])
install(FILES ${PROJECT_BINARY_DIR}/vecberg.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
