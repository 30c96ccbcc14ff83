if(SL_SANITIZE MATCHES thread)
  return()
endif()

add_executable(fuzz-seeds seeds.c)
target_link_libraries(fuzz-seeds PRIVATE spirv_modules sl_test_producer sl_portable sealevel-compiler)
file(GLOB kernels CONFIGURE_DEPENDS ../gang/*.cl ../ptx/*.cl ../*/*.bin ../robust/*/*.bin)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/fuzz/seeds)
add_test(NAME fuzz-seeds COMMAND fuzz-seeds ${CMAKE_BINARY_DIR}/fuzz/seeds ${kernels})
set_tests_properties(fuzz-seeds PROPERTIES FIXTURES_SETUP seeds TIMEOUT 600)

# fuzzer(NAME RUNS SOURCE...): the sources, from src/, are compiled again with sanitizers and coverage, whatever the
# preset. The compiler is too large for that, and has them only in the preset asan.
function(fuzzer name runs)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_library(fuzzed_${name} OBJECT ${ARGN} ${PROJECT_SOURCE_DIR}/src/base/arena.c)
  set_target_properties(fuzzed_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Or the linter would read them twice.
  target_compile_options(fuzzed_${name} PUBLIC -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz-${name} ${name}.c)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  target_link_libraries(fuzz-${name} PRIVATE fuzzed_${name} sl_devices)
  sl_place_beside_compiler(fuzz-${name})
  add_test(NAME fuzz-${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_BINARY_DIR} ${name} -seed=1 -runs=${runs})
  set_tests_properties(fuzz-${name} PROPERTIES FIXTURES_REQUIRED seeds TIMEOUT 600)
endfunction()

fuzzer(spirv 600 compiler/portable/constants.c)
target_link_libraries(fuzz-spirv PRIVATE spirv_modules sealevel-compiler)
fuzzer(binary 1000 compiler/portable/stored.c compiler/portable/constants.c compiler/portable/packing.c core/build.c)
fuzzer(cache 2000 compiler/portable/packing.c core/cache.c device/cpu/loader.c device/cpu/elf_check.c
       device/cpu/debugger.c)
fuzzer(options 20000 compiler/portable/options.c)
