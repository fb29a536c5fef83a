find_package(CLI11 2 REQUIRED)

add_subdirectory(debug/window)
add_subdirectory(report)

add_executable(heddle cli/command_line.cpp cli/failure.cpp cli/list_kernels.cpp cli/main.cpp
                      cli/resolve_config.cpp cli/run_firmware.cpp cli/run_program.cpp)
heddle_expose_folder(heddle tools/cli)
target_link_libraries(heddle PRIVATE heddle_standalone heddle_host heddle_ptx heddle_binary
                                     heddle_config heddle_input heddle_report CLI11::CLI11)
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
