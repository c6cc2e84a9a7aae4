find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET
  expat
  jansson
  libbrotlidec
  libbrotlienc
  libcrypto
  libdeflate
  liblz4
  libxxhash
  libzstd
  snappy
  sqlite3>=3.35
  uuid
  yaml-0.1
  zlib
)

# Loaded at their first use (see src/base/library.h), so only their headers are needed here. No tool
# sees that they are used: bundle.cmake and debian.cmake name them again.
pkg_check_modules(LOADED REQUIRED libcurl>=7.85 libmicrohttpd>=0.9.75 libpq rdkafka>=2.0)

add_library(vecberg_dependencies INTERFACE)
target_include_directories(vecberg_dependencies SYSTEM INTERFACE ${LOADED_INCLUDE_DIRS})
target_link_libraries(vecberg_dependencies INTERFACE PkgConfig::DEPENDENCIES Threads::Threads m
                                                     ${CMAKE_DL_LIBS})
