sl_device_test(builtins-maths maths_test.c maths_functions.c maths_inputs.c kernels.c numbers.c)
sl_device_test(builtins-exact exact_test.c kernels.c numbers.c)

add_executable(builtins-lowering lowering_test.c numbers.c)
target_link_libraries(builtins-lowering PRIVATE sl_compiler cmocka)
add_test(NAME builtins-lowering COMMAND builtins-lowering)
