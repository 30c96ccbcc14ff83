add_library(sl_test_producer STATIC producer.c)
target_include_directories(sl_test_producer PUBLIC ..)

add_library(sl_test_support STATIC harness.c)
target_link_libraries(sl_test_support PUBLIC sl_test_producer sl_portable ${SL_ZE_LOADER} cmocka m)

add_library(no_leak_check OBJECT no_leak_check.c)
if(SL_SANITIZE)
  foreach(program sl_cli check-opencl check-level-zero)
    target_link_libraries(${program} PRIVATE no_leak_check)
  endforeach()
  # A sanitizer's dlopen searches the program's folders, and not those of the loader that calls it.
  set_target_properties(sl_cli PROPERTIES BUILD_RPATH ${SL_BUNDLED_LOADER_DIR})
endif()
