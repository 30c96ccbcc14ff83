add_executable(check-opencl host.c opencl.c)
target_link_libraries(check-opencl PRIVATE sl_test_producer OpenCL)
target_compile_definitions(check-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)

sl_device_program(check-level-zero host.c level_zero.c)

add_test(NAME check COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_check.py)
set_tests_properties(check PROPERTIES ENVIRONMENT "SL_BUILD=${CMAKE_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli"
                     TIMEOUT 600)
