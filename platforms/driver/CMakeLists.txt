add_library(heddle_driver STATIC blocks.c device.c interrupts.c launch.c memory.c module.c
                                 page_table.c ranges.c ring.c transfer.c)
add_library(Heddle::driver ALIAS heddle_driver)
set_target_properties(heddle_driver PROPERTIES C_EXTENSIONS OFF)
target_compile_options(heddle_driver PRIVATE -ffreestanding -fno-stack-protector -Wpedantic)
target_include_directories(heddle_driver
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(heddle_driver PUBLIC heddle_headers)
