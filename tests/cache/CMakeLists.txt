sl_core_program(cache-probe probe.c)
add_test(NAME cache COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_cache.py)
set_tests_properties(cache PROPERTIES ENVIRONMENT SL_BUILD=${CMAKE_BINARY_DIR} TIMEOUT 300)
