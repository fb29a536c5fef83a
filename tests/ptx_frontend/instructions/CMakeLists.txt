pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

heddle_add_test(instruction_test
  SOURCES
    access_check.cpp collective_check.cpp float_oracle.cpp form_check.cpp harness.cpp values.cpp
    approximate_test.cpp atomic_test.cpp bits_test.cpp compare_test.cpp convert_test.cpp
    coverage_test.cpp float_test.cpp integer_test.cpp memory_test.cpp sequence_test.cpp
    warp_test.cpp
  LIBRARIES heddle_ptx_runner PkgConfig::MPFR)
