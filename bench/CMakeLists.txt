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
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
foreach(kernel ${kernels})
  file(STRINGS ${kernel} line REGEX "^//! options ")
  string(REPLACE "//! options " "" options "${line}")
  separate_arguments(options)
  set_property(SOURCE ${kernel} PROPERTY COMPILE_OPTIONS ${options})
endforeach()
sl_add_spirv_modules(bench_modules increment.cl ${kernels})

add_executable(bench-images images/filters.c)
target_link_libraries(bench-images PRIVATE OpenCL m)
