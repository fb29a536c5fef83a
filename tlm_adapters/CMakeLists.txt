add_library(heddle_tlm STATIC alarm.cpp bus.cpp memory_timing.cpp ram.cpp sparse_memory.cpp)
heddle_expose_folder(heddle_tlm tlm_adapters)
target_link_libraries(heddle_tlm PUBLIC heddle_systemc)
target_compile_definitions(heddle_tlm PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)

add_subdirectory(bridges)
