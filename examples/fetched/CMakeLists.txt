cmake_minimum_required(VERSION 3.22)
project(MyPlatform CXX)

include(FetchContent)
# Configure with -DHEDDLE_URL=<the repository> -DHEDDLE_TAG=<a tag or commit>.
FetchContent_Declare(Heddle GIT_REPOSITORY ${HEDDLE_URL} GIT_TAG ${HEDDLE_TAG})
FetchContent_MakeAvailable(Heddle)

add_executable(embedded_gpu ../systemc/embedded_gpu.cpp)
target_link_libraries(embedded_gpu PRIVATE Heddle::gpu Heddle::driver)
