pkg_check_modules(BinaryFormats REQUIRED IMPORTED_TARGET libelf libzstd liblz4)

add_library(heddle_binary STATIC cubin.cpp elf_file.cpp fatbin.cpp host_binary.cpp)
heddle_expose_folder(heddle_binary ptx_frontend)
target_link_libraries(heddle_binary PRIVATE PkgConfig::BinaryFormats fmt::fmt)
