# Finds an installed VCML and mwr, which have no CMake packages of their own. Defines VCML::VCML.
find_path(VCML_INCLUDE_DIR vcml.h)
find_path(VCML_MWR_INCLUDE_DIR mwr.h)
find_library(VCML_LIBRARY vcml)
find_library(VCML_MAIN_LIBRARY vcml-main)
find_library(VCML_MWR_LIBRARY mwr)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  VCML REQUIRED_VARS VCML_LIBRARY VCML_MAIN_LIBRARY VCML_MWR_LIBRARY VCML_INCLUDE_DIR
                     VCML_MWR_INCLUDE_DIR)
if(VCML_FOUND AND NOT TARGET VCML::VCML)
  find_package(Threads REQUIRED)
  add_library(VCML::VCML INTERFACE IMPORTED)
  target_include_directories(VCML::VCML INTERFACE ${VCML_INCLUDE_DIR} ${VCML_MWR_INCLUDE_DIR})
  target_link_libraries(VCML::VCML INTERFACE ${VCML_MAIN_LIBRARY} ${VCML_LIBRARY}
                                             ${VCML_MWR_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
endif()
