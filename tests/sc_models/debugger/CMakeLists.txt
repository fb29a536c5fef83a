heddle_add_test(
  debugger_core_test
  SOURCES debugged_run.cpp holds_test.cpp inspection_test.cpp stops_test.cpp
  LIBRARIES heddle_test_board SYSTEMC)
