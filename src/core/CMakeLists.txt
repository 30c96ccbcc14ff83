file(GLOB sources CONFIGURE_DEPENDS *.c check/*.c)
add_library(sl_core STATIC ${sources})
target_include_directories(sl_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sl_core PUBLIC sl_portable m)
# base/per_thread.h has the reason.
target_compile_options(sl_core PUBLIC -ftls-model=initial-exec)
