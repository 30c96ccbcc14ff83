file(GLOB sources CONFIGURE_DEPENDS *.c)
set(headers ${SL_DEPS}/usr/include/level_zero)
add_custom_command(OUTPUT dispatch.c entry_points.h VERBATIM
                   DEPENDS generate_dispatch.py ${sources} ${headers}/ze_api.h
                   COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_dispatch.py
                           ${headers} ${CMAKE_CURRENT_BINARY_DIR} ${sources})

add_library(sl_ze OBJECT ${sources} dispatch.c entry_points.h)
target_include_directories(sl_ze PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sl_ze PUBLIC sl_devices)
target_compile_definitions(sl_ze PRIVATE SL_VERSION_MAJOR=${PROJECT_VERSION_MAJOR}
                           SL_VERSION_MINOR=${PROJECT_VERSION_MINOR} SL_VERSION_PATCH=${PROJECT_VERSION_PATCH})
# The API fixes the parameters, and C23 lets those that are of no use go without a name.
set_target_properties(sl_ze PROPERTIES C_STANDARD 23)
