# They see the GPU only through its probes, and so need no SystemC.
add_library(heddle_checks STATIC
  allocations.cpp anchors.cpp checked_launch.cpp checks.cpp conflicts.cpp control_flow.cpp facts.cpp
  far_pointers.cpp findings.cpp heap_watcher.cpp history.cpp init_check.cpp knowledge.cpp memory_check.cpp
  objects.cpp ordering.cpp places.cpp pointers.cpp race_check.cpp selection.cpp sync_check.cpp
  returns.cpp uses.cpp written_bytes.cpp)
heddle_expose_folder(heddle_checks sc_models)
target_link_libraries(heddle_checks PUBLIC heddle_config heddle_ptx
                      PRIVATE heddle_debug_data heddle_input fmt::fmt)
