find_package(nlohmann_json REQUIRED)

# What the core and the front ends share.
add_library(heddle_debug_link STATIC channel.cpp remote.cpp server.cpp thread_set.cpp)
heddle_expose_folder(heddle_debug_link sc_models/debugger)
target_link_libraries(heddle_debug_link PUBLIC heddle_ptx
                      PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Optimising the messages' templates takes three times as long, and no stop would notice.
set_source_files_properties(remote.cpp server.cpp PROPERTIES COMPILE_OPTIONS -O1)

# Like the observers, it sees the GPU only through its probes, and so needs no SystemC.
add_library(heddle_debug_core STATIC
  breakpoints.cpp core.cpp core_hooks.cpp core_queries.cpp faults.cpp global_memory.cpp
  running_kernel.cpp standstill.cpp step.cpp thread_view.cpp watchpoints.cpp)
heddle_expose_folder(heddle_debug_core sc_models)
target_link_libraries(heddle_debug_core PUBLIC heddle_debug_link heddle_debug_data heddle_config
                      PRIVATE fmt::fmt)
