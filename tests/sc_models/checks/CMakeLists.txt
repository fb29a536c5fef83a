heddle_add_test(checks_test SOURCES platforms_test.cpp LIBRARIES heddle_scratch_folder)
add_dependencies(checks_test heddle)
target_include_directories(checks_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/tools)
target_compile_definitions(
  checks_test
  PRIVATE HEDDLE_COMMAND="$<TARGET_FILE:heddle>" HEDDLE_PROBES="${PROJECT_BINARY_DIR}/tests/programs"
          HEDDLE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples/testbenches"
          HEDDLE_SOURCES="${PROJECT_SOURCE_DIR}/tests/programs")
if(CUDAToolkit_FOUND)
  target_sources(checks_test PRIVATE planted_test.cpp)
endif()
