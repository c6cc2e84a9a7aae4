# Every build compiles the targets, so that they keep up with the code. Only one that is
# instrumented for libFuzzer links them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(fuzz_targets OBJECT ${sources})
target_sources(fuzz_targets PRIVATE ../faults/one_core.c)
target_link_libraries(fuzz_targets PUBLIC vecberg_server test_support)

if(VECBERG_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  foreach(name getentropy sched_getaffinity vb_avro_writer_new vb_clock_now_ms vb_crc32 vb_hash
               vb_library_load)
    target_link_options(fuzzer PRIVATE LINKER:--wrap=${name})
  endforeach()
endif()
