add_library(spirv_modules STATIC assemble.c accepted.c instructions.c)
target_link_libraries(spirv_modules PUBLIC sl_base SPIRV-Tools -l:libstdc++.so.6 cmocka m)

# These need no device.
add_executable(spirv-read read_test.c tables.c refusals.c limits.c mutations.c)
target_link_libraries(spirv-read PRIVATE spirv_modules sl_compiler sl_test_producer)
add_test(NAME spirv-read COMMAND spirv-read)

sl_device_test(spirv-run run_test.c)
target_link_libraries(spirv-run PRIVATE spirv_modules)
