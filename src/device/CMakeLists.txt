file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sl_devices STATIC ${sources})
target_link_libraries(sl_devices PUBLIC sl_core m)
