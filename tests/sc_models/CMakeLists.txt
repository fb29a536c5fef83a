add_subdirectory(checks)
add_subdirectory(config)
add_subdirectory(debugger)
add_subdirectory(observers)

add_library(heddle_test_board STATIC board.cpp)
target_include_directories(heddle_test_board PUBLIC .)
target_link_libraries(heddle_test_board PUBLIC heddle_gpu heddle_driver GTest::gtest)

heddle_add_test(
  gpu_test
  SOURCES asynchronous_test.cpp checker_test.cpp counters_test.cpp cycle_level_test.cpp
          dispatch_test.cpp links_test.cpp own_blocks_test.cpp platform_test.cpp
          random_machines_test.cpp registers_test.cpp texture_test.cpp
  LIBRARIES heddle_test_board heddle_scratch_folder SYSTEMC)
target_compile_definitions(
  gpu_test PRIVATE HEDDLE_CYCLE_LEVEL_PAGE="${PROJECT_SOURCE_DIR}/docs/cycle-level.md")

heddle_add_test(register_page_test SOURCES register_page_test.cpp LIBRARIES heddle_headers)
target_compile_definitions(register_page_test PRIVATE HEDDLE_SOURCE="${PROJECT_SOURCE_DIR}")
