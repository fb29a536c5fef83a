find_package(nlohmann_json REQUIRED)

add_library(heddle_host STATIC arena.cpp console.cpp host.cpp outputs.cpp stats_file.cpp
                               system_memory.cpp)
heddle_expose_folder(heddle_host platforms/host)
target_link_libraries(heddle_host PUBLIC heddle_driver heddle_config heddle_output
                      PRIVATE heddle_checks heddle_gpu heddle_tlm heddle_systemc fmt::fmt nlohmann_json::nlohmann_json)
