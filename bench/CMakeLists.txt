# The runner is linked once for each API, so that neither pays for the other's loader.
add_library(bench_runner OBJECT runner.c launch.c system.c)

add_executable(bench-cl opencl.c)
target_link_libraries(bench-cl PRIVATE bench_runner OpenCL)

add_executable(bench-builtins builtins.c opencl.c system.c)
target_link_libraries(bench-builtins PRIVATE OpenCL m)

# Debian 12's loader cannot wait on an immediate command list.
if(SL_HAVE_CURRENT_LOADER)
  add_executable(bench-ze level_zero.c)
  target_link_libraries(bench-ze PRIVATE bench_runner ${SL_ZE_LOADER})
endif()

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl tuning/*.cl held-out/*.cl)
sl_add_spirv_modules(bench_modules increment.cl ${kernels})
