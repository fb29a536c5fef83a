add_library(heddle_headers INTERFACE)
target_include_directories(heddle_headers
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

add_subdirectory(config)
