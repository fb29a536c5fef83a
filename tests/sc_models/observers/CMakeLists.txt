find_package(nlohmann_json REQUIRED)

heddle_add_test(
  observers_test
  SOURCES gpgpusim_test.cpp observed_run.cpp outputs_test.cpp profile_test.cpp timelines_test.cpp
          trace_test.cpp
  LIBRARIES heddle_scratch_folder nlohmann_json::nlohmann_json)
add_dependencies(observers_test heddle)
target_include_directories(observers_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/tools)
target_compile_definitions(
  observers_test
  PRIVATE HEDDLE_COMMAND="$<TARGET_FILE:heddle>" HEDDLE_PROBES="${PROJECT_BINARY_DIR}/tests/programs"
          HEDDLE_EXAMPLES="${PROJECT_BINARY_DIR}/examples")
if(CUDAToolkit_FOUND)
  target_sources(observers_test PRIVATE programs_test.cpp)
endif()
