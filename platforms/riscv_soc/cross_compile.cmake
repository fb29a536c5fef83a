# Builds firmware as docs/soc.md does, but compiles the board support and the driver only once.
# The target heddle_board exists if that is possible.

find_program(HEDDLE_RISCV_GCC riscv64-unknown-elf-gcc)
find_path(HEDDLE_PICOLIBC_HEADERS picolibc.h PATHS /usr/lib/picolibc/riscv64-unknown-elf/include
          NO_DEFAULT_PATH)
if(NOT HEDDLE_RISCV_GCC OR NOT HEDDLE_PICOLIBC_HEADERS)
  message(STATUS "Leaving out the firmware, which needs gcc-riscv64-unknown-elf and picolibc")
  return()
endif()

function(heddle_cross_compile output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INPUTS;OPTIONS")
  set(folders ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/firmware ${PROJECT_SOURCE_DIR}/sc_models/include
              ${PROJECT_SOURCE_DIR}/platforms/driver/include)
  file(GLOB_RECURSE headers ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/firmware/*.h
       ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/firmware/*.ld ${PROJECT_SOURCE_DIR}/platforms/driver/*.h
       ${PROJECT_SOURCE_DIR}/sc_models/include/heddle/registers.h)
  list(TRANSFORM folders PREPEND -I)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${HEDDLE_RISCV_GCC} --specs=picolibc.specs -march=rv64gc -mabi=lp64d -mcmodel=medany
            -O2 -Wall -Wextra -Wshadow $<$<BOOL:${HEDDLE_WERROR}>:-Werror> ${folders}
            ${arg_OPTIONS} ${arg_INPUTS} -o ${output}
    DEPENDS ${arg_INPUTS} ${headers}
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

file(GLOB board_sources CONFIGURE_DEPENDS firmware/*.c)
file(GLOB driver_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/platforms/driver/*.c)
set(objects "")
foreach(source IN LISTS board_sources driver_sources)
  cmake_path(GET source STEM name)
  list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.rv64.o)
  heddle_cross_compile(${CMAKE_CURRENT_BINARY_DIR}/${name}.rv64.o INPUTS ${source} OPTIONS -c)
endforeach()
add_custom_target(heddle_board DEPENDS ${objects})
set_target_properties(heddle_board PROPERTIES FIRMWARE_OBJECTS "${objects}")

# This is never built. It puts firmware into compile_commands.json, for clang-tidy and editors, which
# take it for the host's code; there, `interrupt` would ask for another kind of function.
add_library(heddle_firmware_sources OBJECT EXCLUDE_FROM_ALL ${board_sources})
target_include_directories(heddle_firmware_sources PRIVATE firmware)
target_include_directories(heddle_firmware_sources SYSTEM PRIVATE ${HEDDLE_PICOLIBC_HEADERS})
target_compile_definitions(heddle_firmware_sources PRIVATE interrupt=used)
target_link_libraries(heddle_firmware_sources PRIVATE heddle_driver)

# heddle_add_firmware(<target> <name>...) builds each <name>.c into <name>.elf.
function(heddle_add_firmware target)
  get_target_property(objects heddle_board FIRMWARE_OBJECTS)
  set(images "")
  foreach(name IN LISTS ARGN)
    list(APPEND images ${CMAKE_CURRENT_BINARY_DIR}/${name}.elf)
    heddle_cross_compile(
      ${CMAKE_CURRENT_BINARY_DIR}/${name}.elf
      INPUTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c ${objects}
      OPTIONS --crt0=hosted -T ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/firmware/board.ld)
    target_sources(heddle_firmware_sources PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c)
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${images})
  add_dependencies(${target} heddle_board)
endfunction()
