add_library(random_case STATIC case.c)
target_include_directories(random_case PUBLIC ..)
target_link_libraries(random_case PUBLIC xxhash)

add_executable(random-reference reference.c)
target_link_libraries(random-reference PRIVATE random_case)
set_target_properties(random-reference PROPERTIES ENABLE_EXPORTS ON)

sl_device_program(random-runner runner.c)
target_link_libraries(random-runner PRIVATE random_case)

function(random_test name)
  set(folders --build ${CMAKE_BINARY_DIR} --folder ${CMAKE_BINARY_DIR}/random/${name})
  sl_device_run(random.${name} ${Python3_EXECUTABLE} ARGS ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py ${folders} ${ARGN})
endfunction()

random_test(cpu --count 480 --others 3 --check-generator)
random_test(every-configuration --first 480 --count 3 --all)
random_test(cuda --count 480 --device cuda)
