# The tests of this folder have their allocations and writes diverted to faults.c.
add_library(test_faults OBJECT faults.c one_core.c trial.c)
target_link_libraries(test_faults PUBLIC test_support)

foreach(name malloc calloc realloc reallocarray strdup vasprintf
             vb_arena_alloc vb_arena_copy vb_arena_defer vb_arena_grow vb_arena_strdup
             vb_arena_text vb_arena_zeroed
             write pwrite fflush mkdir rename sched_getaffinity)
  target_link_options(test_faults INTERFACE LINKER:--wrap=${name})
endforeach()

target_link_libraries(faults_service_test PRIVATE vecberg_server)
foreach(name files json registry service table)
  target_link_libraries(faults_${name}_test PRIVATE test_faults)
endforeach()
