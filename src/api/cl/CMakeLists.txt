file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sl_cl OBJECT ${sources})
target_link_libraries(sl_cl PUBLIC sl_devices)
# The header's declarations check each definition. The version script hides all but a few of them again.
target_compile_definitions(sl_cl PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS CL_API_ENTRY=SL_EXPORT)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  target_compile_definitions(sl_cl PRIVATE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()
# The API fixes the parameters, and C23 lets those that are of no use go without a name.
set_target_properties(sl_cl PROPERTIES C_STANDARD 23)
