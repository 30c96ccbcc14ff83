file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  string(REPLACE test_ cli. name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SL_BUILD=${CMAKE_BINARY_DIR} TIMEOUT 600)
endforeach()

add_executable(profile-subject profile_subject.c)
target_link_libraries(profile-subject PRIVATE OpenCL)
target_compile_definitions(profile-subject PRIVATE CL_TARGET_OPENCL_VERSION=300)
add_dependencies(profile-subject sealevel sl_cli)
sl_device_run(profile.cuda Python3::Interpreter ARGS -B ${CMAKE_CURRENT_SOURCE_DIR}/test_profile.py
              ENV SEALEVEL_DEVICES=cuda SL_BUILD=${CMAKE_BINARY_DIR})
