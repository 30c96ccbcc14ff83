add_executable(base-limits limits.c)
target_link_libraries(base-limits PRIVATE sl_devices cmocka)
add_test(NAME base-limits COMMAND base-limits)
add_test(NAME base-layout COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layout.py)
