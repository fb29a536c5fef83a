add_library(heddle_headers INTERFACE)
target_include_directories(heddle_headers
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

add_subdirectory(config)

add_library(heddle_gpu STATIC
  caches/caches.cpp
  command_processor/command_processor.cpp
  command_processor/load_options.cpp
  command_processor/log.cpp
  command_processor/module_store.cpp
  command_processor/packets.cpp
  command_processor/registers.cpp
  copy_engine/copy_engine.cpp
  crossbar/crossbar.cpp
  dispatcher/dispatcher.cpp
  dispatcher/occupancy.cpp
  front_end/front_end.cpp
  gpu.cpp
  links/memory_client.cpp
  memory_router/memory_router.cpp
  mmu/mmu.cpp
  sm/load_store_unit.cpp
  sm/sm.cpp
)
add_library(Heddle::gpu ALIAS heddle_gpu)
heddle_expose_folder(heddle_gpu sc_models)
target_link_libraries(heddle_gpu PUBLIC heddle_config heddle_headers heddle_ptx heddle_tlm
                      PRIVATE fmt::fmt)
target_compile_definitions(heddle_gpu PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)
