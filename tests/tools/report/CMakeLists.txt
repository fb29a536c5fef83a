heddle_add_node_test(Report.Limiters limiters_test.js)
heddle_add_node_test(Report.Input input_test.js)
heddle_add_node_test(Report.Page page_test.js BROWSER)

if(CUDAToolkit_FOUND)
  add_custom_command(
    OUTPUT bottlenecks
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -cudart shared -lineinfo
            ${CMAKE_CURRENT_SOURCE_DIR}/bottlenecks.cu -o bottlenecks
    DEPENDS bottlenecks.cu
    VERBATIM)
  add_custom_target(cuda_program_bottlenecks ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/bottlenecks)
  heddle_add_node_test(Report.Bottlenecks bottlenecks_test.js BROWSER
                       ENVIRONMENT BOTTLENECKS=${CMAKE_CURRENT_BINARY_DIR}/bottlenecks)
endif()
