add_library(metrics_reports STATIC reports.c)
target_include_directories(metrics_reports PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(metrics_reports PUBLIC ze_objects)

sl_device_test(metrics-counts counts.c)
target_link_libraries(metrics-counts PRIVATE metrics_reports)
sl_device_run(metrics-counts.tuned metrics-counts ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager)
sl_device_run(metrics-counts.one-lane metrics-counts ENV SEALEVEL_DEVICES=cpu SEALEVEL_GANG=1x1)

foreach(subject groups sampling export hardware)
  set(name metrics-${subject})
  sl_device_program(${name} ${subject}.c)
  target_link_libraries(${name} PRIVATE metrics_reports)
  foreach(device cpu cuda)
    sl_device_run(${name}.${device} ${name} ENV SEALEVEL_DEVICES=${device})
  endforeach()
  if(SL_HAVE_CURRENT_LOADER)
    sl_device_run(${name}.layers ${name} ENV SEALEVEL_DEVICES=cpu ZE_ENABLE_VALIDATION_LAYER=1
                  ZE_ENABLE_PARAMETER_VALIDATION=1 ZE_ENABLE_TRACING_LAYER=1 LD_LIBRARY_PATH=${SL_DEPS}/loader/lib)
  endif()
endforeach()
sl_device_run(metrics-groups.dlsym metrics-groups ARGS dlsym ENV SEALEVEL_DEVICES=cpu)
foreach(bits standard intel)
  sl_device_run(metrics-groups.${bits} metrics-groups ENV SEALEVEL_DEVICES=cpu SEALEVEL_METRIC_TYPES=${bits})
endforeach()
# Only one process can hold a card's hardware counters, and listing the groups tries them.
foreach(subject counts groups sampling export hardware)
  set_tests_properties(metrics-${subject}.cuda PROPERTIES RESOURCE_LOCK gpu-counters)
endforeach()
set_tests_properties(metrics-hardware.cuda PROPERTIES RUN_SERIAL ON) # They count other processes' traffic too.

# These stand in for what few test machines have: hardware counters, CUPTI and /dev/udmabuf.
add_library(metrics_mock_cupti SHARED mock_cupti.c)
target_include_directories(metrics_mock_cupti PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(metrics_mock_cupti PROPERTIES C_VISIBILITY_PRESET default NO_SONAME ON)
target_link_options(metrics_mock_cupti PRIVATE -Wl,-soname,libcupti.so.13)

sl_device_program(metrics-mocked mocked.c mock_linux.c)
target_link_libraries(metrics-mocked PRIVATE metrics_reports)
set_target_properties(metrics-mocked PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(metrics-mocked cl_mock_cuda metrics_mock_cupti)
foreach(counters 0 4 8)
  sl_device_run(metrics-mocked.${counters}-counters metrics-mocked ARGS ${counters} ENV SEALEVEL_DEVICES=cpu,cuda)
endforeach()
