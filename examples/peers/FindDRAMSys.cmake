# DRAMSys 5.1 has no install rules, so DRAMSys_ROOT names its folder, with the libraries in build/.
# Defines DRAMSys::DRAMSys.
find_path(DRAMSys_INCLUDE_DIR DRAMSys/simulation/DRAMSys.h PATH_SUFFIXES src/libdramsys)
find_path(DRAMSys_CONFIG_INCLUDE_DIR DRAMSys/config/DRAMSysConfiguration.h
          PATH_SUFFIXES src/configuration)
find_path(DRAMSys_CONFIGS lpddr4-example.json PATH_SUFFIXES configs)
find_library(DRAMSys_LIBRARY libdramsys PATH_SUFFIXES build/lib)
find_library(DRAMSys_CONFIG_LIBRARY configuration PATH_SUFFIXES build/lib)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  DRAMSys REQUIRED_VARS DRAMSys_LIBRARY DRAMSys_CONFIG_LIBRARY DRAMSys_INCLUDE_DIR
                        DRAMSys_CONFIG_INCLUDE_DIR DRAMSys_CONFIGS)
if(DRAMSys_FOUND AND NOT TARGET DRAMSys::DRAMSys)
  find_package(SQLite3 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  add_library(DRAMSys::DRAMSys INTERFACE IMPORTED)
  target_include_directories(DRAMSys::DRAMSys INTERFACE ${DRAMSys_INCLUDE_DIR}
                                                        ${DRAMSys_CONFIG_INCLUDE_DIR})
  target_compile_definitions(DRAMSys::DRAMSys INTERFACE DRAMSYS_RESOURCE_DIR="${DRAMSys_CONFIGS}")
  target_link_libraries(DRAMSys::DRAMSys INTERFACE ${DRAMSys_LIBRARY} ${DRAMSys_CONFIG_LIBRARY}
                                                   SQLite::SQLite3 nlohmann_json::nlohmann_json)
endif()
