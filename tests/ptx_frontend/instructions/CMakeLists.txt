pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

heddle_add_test(instruction_test
  SOURCES
    access_check.cpp collective_check.cpp float_oracle.cpp form_check.cpp harness.cpp
    matrix_check.cpp values.cpp
    approximate_test.cpp atomic_test.cpp bits_test.cpp compare_test.cpp convert_test.cpp
    copy_test.cpp coverage_test.cpp float_test.cpp integer_test.cpp memory_test.cpp mma_test.cpp
    page_test.cpp sequence_test.cpp video_test.cpp warp_test.cpp wmma_test.cpp
  LIBRARIES heddle_ptx_runner PkgConfig::MPFR)
set_property(SOURCE page_test.cpp PROPERTY COMPILE_DEFINITIONS
             HEDDLE_INSTRUCTION_PAGE="${PROJECT_SOURCE_DIR}/docs/instructions.md"
             HEDDLE_GENERATED_PAGE="${CMAKE_CURRENT_BINARY_DIR}/instructions.md")
