add_library(heddle_systemc_test_main OBJECT systemc_test_main.cpp)
target_link_libraries(heddle_systemc_test_main PUBLIC heddle_systemc GTest::gtest)

add_library(heddle_ptx_runner STATIC ptx_runner.cpp)
heddle_expose_folder(heddle_ptx_runner tests/support)
target_link_libraries(heddle_ptx_runner PUBLIC heddle_ptx)
target_compile_options(heddle_ptx_runner PRIVATE -O2)

find_program(HEDDLE_NODE node)
execute_process(COMMAND ${HEDDLE_NODE} -e "require('node:test')" RESULT_VARIABLE node_status
                OUTPUT_QUIET ERROR_QUIET)
if(NOT node_status EQUAL 0)
  set(HEDDLE_NODE HEDDLE_NODE-NOTFOUND CACHE FILEPATH "Node 18 or later" FORCE)
endif()
find_program(HEDDLE_CHROMIUM NAMES chromium google-chrome)

# heddle_add_node_test(<name> <file> [BROWSER] [ENVIRONMENT <NAME=VALUE>...])
# The file uses node:test, and finds the command in $HEDDLE. With BROWSER it may import browser.js.
# CTest lists the test as not run if Node, Chromium or the packages of package.json are missing.
function(heddle_add_node_test name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "BROWSER" "" "ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${HEDDLE_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set(environment HEDDLE=$<TARGET_FILE:heddle> CHROMIUM=${HEDDLE_CHROMIUM} ${arg_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
  if(NOT HEDDLE_NODE OR (arg_BROWSER AND (NOT HEDDLE_CHROMIUM
                         OR NOT EXISTS ${PROJECT_SOURCE_DIR}/node_modules/playwright-core)))
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endfunction()
