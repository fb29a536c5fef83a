add_library(heddle_adapters STATIC forwarders.cpp level_to_edge.cpp recorder.cpp splitters.cpp
                                   transport_styles.cpp)
add_library(Heddle::adapters ALIAS heddle_adapters)
target_include_directories(heddle_adapters
                           PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tlm_adapters/include>)
target_link_libraries(heddle_adapters PUBLIC heddle_systemc PRIVATE heddle_tlm fmt::fmt)
