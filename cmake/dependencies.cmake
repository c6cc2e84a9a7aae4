find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET
  jansson
  libbrotlidec
  libbrotlienc
  libdeflate
  liblz4
  libpq
  libxxhash
  libzstd
  snappy
  sqlite3
  uuid
  yaml-0.1
)

add_library(vecberg_dependencies INTERFACE)
target_link_libraries(vecberg_dependencies INTERFACE PkgConfig::DEPENDENCIES Threads::Threads m)
