heddle_add_test(adapters_test SOURCES adapters_test.cpp LIBRARIES heddle_tlm SYSTEMC)
heddle_add_test(bridges_test SOURCES bridges_test.cpp LIBRARIES heddle_adapters heddle_tlm SYSTEMC)
heddle_add_test(protocol_checker_test SOURCES protocol_checker_test.cpp LIBRARIES heddle_tlm
                SYSTEMC)
heddle_add_test(bus_test SOURCES bus_test.cpp LIBRARIES heddle_tlm SYSTEMC)
