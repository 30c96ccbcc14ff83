add_library(sl_test_producer STATIC producer.c)
target_include_directories(sl_test_producer PUBLIC ..)

add_library(sl_test_support STATIC harness.c)
target_link_libraries(sl_test_support PUBLIC sl_test_producer sl_portable ${SL_ZE_LOADER} cmocka m)
