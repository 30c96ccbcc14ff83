add_library(sl_test_producer STATIC producer.c)
target_include_directories(sl_test_producer PUBLIC ..)

add_library(sl_test_support STATIC harness.c)
target_link_libraries(sl_test_support PUBLIC sl_test_producer sl_portable ${SL_ZE_LOADER} cmocka m)

add_library(sanitized_command OBJECT sanitized_command.c)
if(SL_SANITIZE) # A sanitizer's dlopen searches the program's folders, and not those of the loader that calls it.
  target_link_libraries(sl_cli PRIVATE sanitized_command)
  set_target_properties(sl_cli PROPERTIES BUILD_RPATH ${SL_BUNDLED_LOADER_DIR})
endif()
