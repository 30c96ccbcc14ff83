# sl_device_program(NAME SOURCE...) builds build/bin/NAME with the harness of harness.h.
function(sl_device_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE sl_test_support)
  # A path relative to the program keeps a copy of the build tree working.
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/loader" BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# sl_device_run(TEST PROGRAM [ARGS argument...] [ENV variable=value...]) registers one run of such a program.
function(sl_device_run test program)
  cmake_parse_arguments(PARSE_ARGV 2 run "" "" "ARGS;ENV")
  add_test(NAME ${test} COMMAND ${program} ${run_ARGS})
  set_tests_properties(${test} PROPERTIES ENVIRONMENT "SEALEVEL_CACHE=off;${run_ENV}" SKIP_RETURN_CODE 77 TIMEOUT 600)
  if(NOT SL_HAVE_CURRENT_LOADER)
    set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "undefined symbol: ze")
  endif()
endfunction()

# sl_device_test(NAME SOURCE...) builds a program and registers NAME.sse2, NAME.avx2, NAME.avx512 and NAME.cuda.
# A run is skipped where the machine lacks the instruction set or the GPU.
function(sl_device_test name)
  sl_device_program(${name} ${ARGN})
  foreach(isa sse2 avx2 avx512)
    sl_device_run(${name}.${isa} ${name} ENV SEALEVEL_DEVICES=cpu SEALEVEL_CPU_ISA=${isa})
  endforeach()
  sl_device_run(${name}.cuda ${name} ENV SEALEVEL_DEVICES=cuda)
endfunction()

# A program with a copy of the core goes into build/core, since a core looks for the compiler in its own folder.
function(sl_place_beside_compiler name)
  add_dependencies(${name} sealevel-compiler)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/core)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/core)
  file(CREATE_LINK ../lib/libsealevel-compiler.so ${CMAKE_BINARY_DIR}/core/libsealevel-compiler.so SYMBOLIC)
endfunction()

# sl_core_program(NAME SOURCE...) builds build/core/NAME, which has the harness and also its own copy of the core.
function(sl_core_program name)
  sl_device_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE sl_core)
  sl_place_beside_compiler(${name})
endfunction()
