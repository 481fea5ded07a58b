gridfold_test(sources
  SOURCES collection_test.cpp folder_test.cpp gateway.cpp influx_test.cpp modbus_test.cpp mqtt_test.cpp phasor_test.cpp
  LINK gridfold_api gridfold_lab LABEL cluster)
target_compile_definitions(sources_test PRIVATE MODBUS_DEVICE="${CMAKE_CURRENT_SOURCE_DIR}/modbus_device.py")
