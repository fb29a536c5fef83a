heddle_add_test(gpu_config_test SOURCES gpu_config_test.cpp LIBRARIES heddle_config heddle_input)
target_compile_definitions(gpu_config_test PRIVATE HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

heddle_add_test(gpgpusim_config_test SOURCES gpgpusim_mapping_test.cpp gpgpusim_syntax_test.cpp
                LIBRARIES heddle_config heddle_input heddle_scratch_folder)
