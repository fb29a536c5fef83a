# What the core and the front ends share.
add_library(heddle_debug_link STATIC thread_set.cpp)
heddle_expose_folder(heddle_debug_link sc_models/debugger)
target_link_libraries(heddle_debug_link PUBLIC heddle_ptx)
