foreach(device cpu cuda)
  add_test(NAME piglit.${device} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py --sample
                                         --build ${CMAKE_BINARY_DIR})
  set_tests_properties(piglit.${device} PROPERTIES ENVIRONMENT SEALEVEL_DEVICES=${device} SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
