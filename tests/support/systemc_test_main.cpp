#include <gtest/gtest.h>

// SystemC's own `main` would print a banner into the list of tests, but the library still wants
// this symbol.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return RUN_ALL_TESTS(); }

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return sc_main(argc, argv);
}
