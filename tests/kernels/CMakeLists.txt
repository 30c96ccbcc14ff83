add_library(kernel_builds STATIC builds.c)
target_link_libraries(kernel_builds PUBLIC sl_test_support)

foreach(subject arguments atomics bad_modules barriers far_apart groups idle_lanes language large_kernels private_memory)
  sl_device_test(kernels-${subject} ${subject}.c)
  target_link_libraries(kernels-${subject} PRIVATE kernel_builds)
endforeach()

# The smallest gang, and one that is several registers wide and several rows deep.
foreach(subject arguments atomics barriers far_apart groups idle_lanes language)
  foreach(gang 1x1 32x2)
    sl_device_run(kernels-${subject}.${gang} kernels-${subject} ENV SEALEVEL_DEVICES=cpu SEALEVEL_GANG=${gang})
  endforeach()
endforeach()

sl_device_run(kernels-groups.16x1y kernels-groups ENV SEALEVEL_DEVICES=cpu SEALEVEL_GANG=16x1y SL_TEST_FILTER=some_lanes)

# The code that a hot kernel gets.
foreach(subject arguments barriers far_apart idle_lanes language)
  sl_device_run(kernels-${subject}.tuned kernels-${subject} ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager)
endforeach()

# The code that a debugger gets.
foreach(subject arguments barriers groups language)
  sl_device_run(kernels-${subject}.steppable kernels-${subject} ENV SEALEVEL_DEVICES=cpu SL_TEST_STEPPABLE=1)
endforeach()
