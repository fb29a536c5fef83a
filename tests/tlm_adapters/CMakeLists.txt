heddle_add_test(adapters_test SOURCES adapters_test.cpp LIBRARIES heddle_tlm SYSTEMC)
