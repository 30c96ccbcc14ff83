add_executable(debugger-opencl opencl.c)
target_link_libraries(debugger-opencl PRIVATE sl_test_producer OpenCL)
target_compile_definitions(debugger-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
sl_device_program(debugger-level-zero level_zero.c)
add_test(NAME debugger-gdb COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_gdb.py)
set_tests_properties(debugger-gdb PROPERTIES TIMEOUT 300 ENVIRONMENT
                     "SL_BUILD=${CMAKE_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")

add_executable(debugger-lines lines.c)
target_link_libraries(debugger-lines PRIVATE spirv_modules sl_compiler sl_test_producer)
add_test(NAME debugger-lines COMMAND debugger-lines)
