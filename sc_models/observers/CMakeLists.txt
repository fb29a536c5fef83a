find_package(ZLIB REQUIRED)

add_library(heddle_output STATIC output_file.cpp)
heddle_expose_folder(heddle_output sc_models/observers)
target_link_libraries(heddle_output PUBLIC heddle_headers PRIVATE fmt::fmt ZLIB::ZLIB)
