# The command opens the loader, the driver and the compiler at run time, and only when it needs them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sl_cli ${sources})
set_target_properties(sl_cli PROPERTIES OUTPUT_NAME sealevel)
# Jansson and the C++ demangler are static, so that the command needs only libc where it is installed.
target_link_libraries(sl_cli PRIVATE sl_portable m :libjansson.a supc++)

list(JOIN SL_SPIRV_CLANG_FLAGS "\",\"" clang_flags)
target_compile_definitions(sl_cli PRIVATE SL_SPIRV_CLANG="${SL_SPIRV_CLANG}" SL_SPIRV_CLANG_FLAGS="${clang_flags}"
                           SL_SPIRV_TRANSLATOR="${SL_SPIRV_TRANSLATOR}")
