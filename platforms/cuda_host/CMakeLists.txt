# Links `target` so that it exports only what `map` lists, and calls those functions directly.
function(heddle_limit_exports target map)
  set(map ${CMAKE_CURRENT_SOURCE_DIR}/${map})
  target_link_options(${target} PRIVATE LINKER:--version-script=${map} LINKER:--no-undefined
                      LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map})
endfunction()

add_library(heddle_cuda_headers INTERFACE)
heddle_expose_folder(heddle_cuda_headers platforms/cuda_host)
target_include_directories(
  heddle_cuda_headers INTERFACE $<TARGET_PROPERTY:heddle_host,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(heddle_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# SystemC elaborates once in a process, so every CUDA library shares this one.
add_library(heddle_cuda SHARED core/context.cpp core/events.cpp core/failure.cpp core/memory.cpp
            core/modules.cpp core/registry.cpp core/runtime.cpp core/streams.cpp core/transfers.cpp)
target_link_libraries(heddle_cuda PUBLIC heddle_cuda_headers
                      PRIVATE heddle_host heddle_binary fmt::fmt)
target_link_options(heddle_cuda PRIVATE LINKER:--wrap=__cxa_atexit)
heddle_limit_exports(heddle_cuda core/exports.map)

# The names of the functions and errors come from the toolkit's own library.
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${CUDA_cudart_LIBRARY}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" functions "${symbols}")
list(TRANSFORM functions REPLACE " T (.+)" "HEDDLE_FUNCTION(\\1)\n")
list(JOIN functions "" functions)
file(CONFIGURE OUTPUT functions.inc CONTENT "${functions}")

set(error_texts ${CMAKE_CURRENT_BINARY_DIR}/error_texts.inc)
if(NOT HEDDLE_ERROR_TEXTS_FROM STREQUAL CUDAToolkit_VERSION OR NOT EXISTS ${error_texts})
  try_run(HEDDLE_LISTER_STATUS HEDDLE_LISTER_BUILT ${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/cudart/list_errors.cpp
          LINK_LIBRARIES CUDA::cudart_static COMPILE_OUTPUT_VARIABLE log
          WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} ARGS error_texts.inc)
  if(NOT HEDDLE_LISTER_STATUS STREQUAL "0")
    message(FATAL_ERROR "cannot list the errors of the CUDA toolkit:\n${log}")
  endif()
  set(HEDDLE_ERROR_TEXTS_FROM ${CUDAToolkit_VERSION} CACHE INTERNAL "")
endif()

set(stream_sources cudart/copies.cpp cudart/stream_work.cpp)
add_library(heddle_cudart_per_thread OBJECT ${stream_sources})
target_compile_definitions(heddle_cudart_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
target_link_libraries(heddle_cudart_per_thread PRIVATE heddle_cuda_headers)

add_library(heddle_cudart SHARED ${stream_sources} cudart/allocation.cpp cudart/device.cpp
            cudart/errors.cpp cudart/functions.cpp cudart/handles.cpp cudart/properties.cpp
            cudart/registration.cpp cudart/unsupported.cpp)
target_include_directories(heddle_cudart PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(heddle_cudart PRIVATE heddle_cuda heddle_cudart_per_thread ${CMAKE_DL_LIBS})
set_target_properties(heddle_cudart PROPERTIES OUTPUT_NAME cudart SOVERSION 13
                                               BUILD_RPATH_USE_ORIGIN ON)
heddle_limit_exports(heddle_cudart cudart/exports.map)
