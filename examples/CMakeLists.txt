add_executable(embedded_gpu systemc/embedded_gpu.cpp)
target_link_libraries(embedded_gpu PRIVATE Heddle::gpu Heddle::driver)
set_target_properties(embedded_gpu PROPERTIES CXX_STANDARD 17 RUNTIME_OUTPUT_DIRECTORY
                                                              ${CMAKE_CURRENT_BINARY_DIR})

if(CUDAToolkit_FOUND)
  add_custom_command(
    OUTPUT primes
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -cudart shared
            ${CMAKE_CURRENT_SOURCE_DIR}/cuda/primes.cu -o primes
    DEPENDS cuda/primes.cu
    VERBATIM)
  add_custom_target(primes_example ALL DEPENDS primes)
endif()
