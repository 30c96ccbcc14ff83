add_executable(profile-subject subject.c)
target_link_libraries(profile-subject PRIVATE OpenCL)
target_compile_definitions(profile-subject PRIVATE CL_TARGET_OPENCL_VERSION=300)
add_dependencies(profile-subject sealevel sl_cli)

foreach(device cpu cuda)
  sl_device_run(profile.${device} Python3::Interpreter ARGS -B ${CMAKE_CURRENT_SOURCE_DIR}/test_profile.py
                ENV SEALEVEL_DEVICES=${device} SL_BUILD=${CMAKE_BINARY_DIR} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
endforeach()
