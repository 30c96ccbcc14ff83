# The programs that tests/cli/test_check.py runs under the checker.
add_executable(check-opencl host.c opencl.c)
target_link_libraries(check-opencl PRIVATE sl_test_producer OpenCL)
target_compile_definitions(check-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)

sl_device_program(check-level-zero host.c level_zero.c)
