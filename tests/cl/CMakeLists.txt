add_library(cl_other_platform MODULE other_platform.c)
target_compile_definitions(cl_other_platform PRIVATE CL_TARGET_OPENCL_VERSION=300)

add_library(cl_client STATIC client.c)
target_link_libraries(cl_client PUBLIC sl_test_producer OpenCL cmocka)
target_compile_definitions(cl_client PUBLIC CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS
                           CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS
                           CL_ENABLE_BETA_EXTENSIONS)
add_dependencies(cl_client sealevel cl_other_platform)

foreach(subject platform buffers events programs choices kernels pointers command_buffers)
  add_executable(cl-${subject} ${subject}.c)
  target_link_libraries(cl-${subject} PRIVATE cl_client)
  foreach(device cpu cuda)
    sl_device_run(cl-${subject}.${device} cl-${subject} ENV SEALEVEL_DEVICES=${device})
  endforeach()
endforeach()
sl_device_run(cl-choices.tuned cl-choices ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager)

add_library(cl_mock_cuda SHARED mock_cuda.c mock_cuda_sharing.c mock_cuda_streams.c mock_cuda_kernels.c mock_cuda_defaults.c)
add_library(cl_mock_nvml SHARED mock_nvml.c mock_nvml_sensors.c)
foreach(mock cl_mock_cuda cl_mock_nvml)
  target_include_directories(${mock} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${mock} PROPERTIES C_VISIBILITY_PRESET default NO_SONAME ON)
endforeach()
target_compile_options(cl_mock_cuda PRIVATE -fno-sanitize=function) # Its defaults take no parameters.
target_link_options(cl_mock_cuda PRIVATE -Wl,-soname,libcuda.so.1)
target_link_options(cl_mock_nvml PRIVATE -Wl,-soname,libnvidia-ml.so.1)
add_executable(cl-cards cards.c)
target_link_libraries(cl-cards PRIVATE cl_client)
add_dependencies(cl-cards cl_mock_cuda)
sl_device_run(cl-cards cl-cards ENV SEALEVEL_DEVICES=cpu,cuda)

# The context holds every device that there is, so this is where buffers move between a GPU and the CPU.
sl_device_run(cl-buffers.all cl-buffers ENV SEALEVEL_DEVICES=cpu,cuda)
sl_device_run(cl-events.1-thread cl-events ENV SEALEVEL_DEVICES=cpu SEALEVEL_THREADS=1)
