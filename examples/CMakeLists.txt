add_executable(example-matmul matmul.c)
target_link_libraries(example-matmul PRIVATE ${SL_ZE_LOADER})
sl_add_spirv_modules(example_modules matmul.cl)
