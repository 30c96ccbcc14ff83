file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sl_base STATIC ${sources})
