find_package(CLI11 2 REQUIRED)

add_executable(heddle cli/command_line.cpp cli/failure.cpp cli/list_kernels.cpp cli/main.cpp
                      cli/run_firmware.cpp cli/run_program.cpp)
heddle_expose_folder(heddle tools/cli)
target_link_libraries(heddle PRIVATE heddle_standalone heddle_host heddle_ptx heddle_binary
                                     heddle_config heddle_input CLI11::CLI11)

# A second name for the CUDA runtime; run_program.cpp says why.
set(runtime_alias libheddle_preload.so.13)
if(CUDAToolkit_FOUND)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(CREATE_LINK libcudart.so.13 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${runtime_alias} SYMBOLIC)
endif()
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}"
                                          HEDDLE_RUNTIME_ALIAS="${runtime_alias}")
