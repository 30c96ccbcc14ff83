# The command opens the loader, the driver and the compiler at run time, and only when it needs them.
file(GLOB sources CONFIGURE_DEPENDS *.c check/*.c profile/*.c)
add_executable(sl_cli ${sources})
set_target_properties(sl_cli PROPERTIES OUTPUT_NAME sealevel)
# Jansson and the C++ demangler are static, so that the command needs only libc where it is installed.
target_link_libraries(sl_cli PRIVATE sl_core m :libjansson.a supc++)
# `demo` and `doctor` run the example.
add_dependencies(sl_cli example-matmul example_modules)

list(JOIN SL_SPIRV_CLANG_FLAGS "\",\"" clang_flags)
target_compile_definitions(sl_cli PRIVATE SL_SPIRV_CLANG="${SL_SPIRV_CLANG}" SL_SPIRV_CLANG_FLAGS="${clang_flags}"
                           SL_SPIRV_TRANSLATOR="${SL_SPIRV_TRANSLATOR}")

# The kernels that measure a device's limits go into the command, so that it needs no clang for them.
sl_add_spirv_modules(sl_cli_kernels profile/limits.cl)
add_dependencies(sl_cli sl_cli_kernels)
set(limits ${CMAKE_CURRENT_BINARY_DIR}/limits.spv)
set_source_files_properties(profile/limits.c PROPERTIES OBJECT_DEPENDS ${limits}
                            COMPILE_OPTIONS "--embed-dir=${CMAKE_CURRENT_BINARY_DIR};-Wno-c23-extensions")
