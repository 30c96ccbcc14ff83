# The programs that tests/cli/test_gdb.py runs under gdb.
add_executable(debugger-opencl opencl.c)
target_link_libraries(debugger-opencl PRIVATE sl_test_producer OpenCL)
target_compile_definitions(debugger-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
sl_device_program(debugger-level-zero level_zero.c)

add_executable(debugger-lines lines.c)
target_link_libraries(debugger-lines PRIVATE spirv_modules sl_compiler sl_test_producer)
add_test(NAME debugger-lines COMMAND debugger-lines)
