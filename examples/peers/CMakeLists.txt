# Heddle beside other people's models. Each example is built if its peer is found; all three must
# have been built with the same SystemC.
cmake_minimum_required(VERSION 3.22)
project(HeddlePeers C CXX)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR})
enable_testing()

find_package(Heddle REQUIRED)
find_package(DRAMSys)
find_package(VCML)

if(DRAMSys_FOUND)
  add_executable(with_dramsys with_dramsys.cpp)
  target_link_libraries(with_dramsys PRIVATE DRAMSys::DRAMSys Heddle::gpu Heddle::driver)
  add_test(NAME DRAMSys COMMAND with_dramsys)
endif()

if(VCML_FOUND)
  add_executable(with_vcml with_vcml.cpp)
  target_link_libraries(with_vcml PRIVATE VCML::VCML Heddle::gpu Heddle::driver)
  add_test(NAME VCML.lt COMMAND with_vcml -c soc.mode=lt)
  add_test(NAME VCML.at COMMAND with_vcml -c soc.mode=at)
endif()
