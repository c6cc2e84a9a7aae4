# What is installed: in a wheel, the extension and the command; elsewhere, the command and the C
# library. The man page and the completions go with both.
if(SKBUILD)
  set(share ${SKBUILD_DATA_DIR}/share)
else()
  set(share ${CMAKE_INSTALL_DATADIR})
endif()

# Debian's zsh reads site-functions only under /usr/local.
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
  set(zsh_folder vendor-completions)
else()
  set(zsh_folder site-functions)
endif()

install(FILES ${PROJECT_BINARY_DIR}/cli/vecberg.1.gz DESTINATION ${share}/man/man1)
install(FILES cli/shells/vecberg.bash DESTINATION ${share}/bash-completion/completions
        RENAME vecberg)
install(FILES cli/shells/_vecberg DESTINATION ${share}/zsh/${zsh_folder})
install(FILES cli/shells/vecberg.fish DESTINATION ${share}/fish/vendor_completions.d)

if(SKBUILD)
  install(TARGETS vecberg_python DESTINATION vecberg)
  if(NOT VECBERG_BUNDLE)
    install(TARGETS vecberg_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
  endif()
  return()
endif()

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vecberg)

install(TARGETS vecberg_command)
install(TARGETS vecberg EXPORT vecberg)
install(FILES LICENSE TYPE DOC RENAME copyright)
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
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lvecberg
]])
install(FILES ${PROJECT_BINARY_DIR}/vecberg.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

include(cmake/debian.cmake)
