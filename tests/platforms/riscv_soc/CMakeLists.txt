heddle_add_test(contention_test SYSTEMC SOURCES contention_test.cpp
                LIBRARIES heddle_driver heddle_gpu heddle_tlm)
target_include_directories(contention_test PRIVATE ${PROJECT_SOURCE_DIR}/examples/systemc)

if(NOT TARGET firmware_examples)
  return()
endif()
add_subdirectory(firmware)

find_package(nlohmann_json REQUIRED)
heddle_add_test(soc_test SOURCES soc_test.cpp LIBRARIES heddle_scratch_folder
                nlohmann_json::nlohmann_json)
add_dependencies(soc_test heddle heddle-soc firmware_examples test_firmware)
target_include_directories(soc_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/tools)
target_compile_definitions(
  soc_test
  PRIVATE HEDDLE_COMMAND="$<TARGET_FILE:heddle>" HEDDLE_RISCV_GCC="${HEDDLE_RISCV_GCC}"
          HEDDLE_PROBES="${CMAKE_CURRENT_BINARY_DIR}/firmware"
          HEDDLE_EXAMPLES="${PROJECT_BINARY_DIR}/examples/firmware")
