add_library(sl_test_ptx STATIC compile.c)
target_link_libraries(sl_test_ptx PUBLIC sl_test_producer sl_base sealevel-compiler cmocka)

add_executable(ptx_text test_text.c)
target_link_libraries(ptx_text PRIVATE sl_test_ptx)
add_test(NAME ptx_text COMMAND ptx_text)

add_executable(ptx_hot test_hot.c)
target_link_libraries(ptx_hot PRIVATE sl_test_ptx)
add_test(NAME ptx_hot COMMAND ptx_hot)

add_executable(ptx_assemble test_assemble.c)
target_link_libraries(ptx_assemble PRIVATE sl_test_ptx)
file(GLOB kernels CONFIGURE_DEPENDS lowering.cl printing.cl ${PROJECT_SOURCE_DIR}/bench/kernels/*.cl)
add_test(NAME ptx_assemble COMMAND ptx_assemble ${kernels})
set_tests_properties(ptx_assemble PROPERTIES SKIP_RETURN_CODE 77)

configure_file(lowering.cl ${CMAKE_BINARY_DIR}/spirv/ptx_lowering.cl COPYONLY)
sl_device_test(ptx_lowering test_lowering.c)

sl_device_program(ptx_gpu test_gpu.c)
target_link_libraries(ptx_gpu PRIVATE ze_objects)
sl_device_run(ptx_gpu.cuda ptx_gpu ENV SEALEVEL_DEVICES=cpu,cuda)
