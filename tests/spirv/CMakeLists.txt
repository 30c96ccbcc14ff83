add_library(spirv_modules STATIC assemble.c accepted.c instructions.c mutate.c)
target_include_directories(spirv_modules PUBLIC ..)
target_link_libraries(spirv_modules PUBLIC sl_base SPIRV-Tools -l:libstdc++.so.6 cmocka m)

# These need no device.
add_executable(spirv-read read_test.c tables.c refusals.c limits.c mutations.c)
target_link_libraries(spirv-read PRIVATE spirv_modules sl_compiler sl_test_producer)
add_test(NAME spirv-read COMMAND spirv-read)

sl_device_test(spirv-run run_test.c)
target_link_libraries(spirv-run PRIVATE spirv_modules)

sl_device_program(spirv-link link_test.c)
target_link_libraries(spirv-link PRIVATE spirv_modules)
target_compile_definitions(spirv-link PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
foreach(device cpu cuda)
  sl_device_run(spirv-link.${device} spirv-link ENV SEALEVEL_DEVICES=${device})
endforeach()
