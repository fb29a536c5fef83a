# Defines heddle_systemc from the first that exists of: the enclosing project's SystemC target,
# Accellera's CMake package, and pkg-config's systemc.
if(NOT TARGET SystemC::systemc)
  find_package(SystemCLanguage CONFIG QUIET)
endif()
if(TARGET SystemC::systemc)
  set(heddle_systemc_target SystemC::systemc)
  get_target_property(standard SystemC::systemc CXX_STANDARD)
else()
  pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
  set(heddle_systemc_target PkgConfig::SystemC)
  set(standard "")
endif()

# The library checks at link time that its users were told the standard that it was built with.
set(HEDDLE_SYSTEMC_CXX_STANDARD "" CACHE STRING
    "The C++ standard of the SystemC library, if its package does not say and it is not 17")
set(standards ${HEDDLE_SYSTEMC_CXX_STANDARD} ${SystemC_CXX_STANDARD} ${standard} 17)
list(FILTER standards INCLUDE REGEX "^[0-9]+$")
list(GET standards 0 standard)
set(cplusplus_11 201103L)
set(cplusplus_14 201402L)
set(cplusplus_17 201703L)
set(cplusplus_20 202002L)
if(NOT DEFINED cplusplus_${standard})
  message(FATAL_ERROR "SystemC must be built as C++11, 14, 17 or 20, not as C++${standard}")
endif()
set(heddle_systemc_definition SC_CPLUSPLUS=${cplusplus_${standard}})

add_library(heddle_systemc INTERFACE)
target_link_libraries(heddle_systemc INTERFACE ${heddle_systemc_target})
target_compile_definitions(heddle_systemc INTERFACE ${heddle_systemc_definition}
                                                    SC_INCLUDE_DYNAMIC_PROCESSES=)
target_compile_features(heddle_systemc INTERFACE cxx_std_17)
