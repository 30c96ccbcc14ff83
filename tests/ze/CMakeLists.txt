add_library(ze_objects STATIC objects.c)
target_link_libraries(ze_objects PUBLIC sl_test_support)
find_file(SL_SYSTEM_LOADER libze_loader.so.1 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH)

foreach(subject driver memory kernels queues process)
  set(name ze-${subject})
  sl_device_program(${name} ${subject}.c)
  target_link_libraries(${name} PRIVATE ze_objects)
  foreach(device cpu cuda)
    sl_device_run(${name}.${device} ${name} ENV SEALEVEL_DEVICES=${device})
  endforeach()
  if(SL_SYSTEM_LOADER)
    cmake_path(GET SL_SYSTEM_LOADER PARENT_PATH folder)
    sl_device_run(${name}.system-loader ${name} ENV SEALEVEL_DEVICES=cpu LD_LIBRARY_PATH=${folder})
  endif()
endforeach()

# Baseline code calls the C library most, and the pool has cases of its own for one worker and for more than cores.
sl_device_run(ze-process.sse2 ze-process ENV SEALEVEL_DEVICES=cpu SEALEVEL_CPU_ISA=sse2)
foreach(threads 1 64)
  sl_device_run(ze-queues.${threads}-threads ze-queues ENV SEALEVEL_DEVICES=cpu SEALEVEL_THREADS=${threads})
endforeach()

# These call entry points that old loaders lack.
foreach(subject counted launches lists replay virtual external ipc hardware sysman)
  sl_device_program(ze-${subject} ${subject}.c)
  target_link_libraries(ze-${subject} PRIVATE ze_objects)
  foreach(device cpu cuda)
    sl_device_run(ze-${subject}.${device} ze-${subject} ENV SEALEVEL_DEVICES=${device})
  endforeach()
endforeach()

foreach(device cpu cuda)
  sl_device_run(ze-sysman.zesInit.${device} ze-sysman ARGS zesInit ENV SEALEVEL_DEVICES=${device})
endforeach()
sl_device_program(ze-sysman-sensors sysman_sensors.c)
target_link_libraries(ze-sysman-sensors PRIVATE ze_objects)
set_target_properties(ze-sysman-sensors PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(ze-sysman-sensors cl_mock_cuda cl_mock_nvml)
foreach(machine furnished bare)
  sl_device_run(ze-sysman-sensors.${machine} ze-sysman-sensors ARGS ${machine} ENV SEALEVEL_DEVICES=cpu,cuda)
endforeach()

sl_device_program(ze-cards cards.c)
target_link_libraries(ze-cards PRIVATE ze_objects)
add_dependencies(ze-cards cl_mock_cuda cl_mock_nvml)
sl_device_run(ze-cards ze-cards ENV SEALEVEL_DEVICES=cpu,cuda)

sl_device_program(ze-streams streams.c)
target_link_libraries(ze-streams PRIVATE ze_objects)
add_dependencies(ze-streams cl_mock_cuda)
sl_device_run(ze-streams ze-streams ENV SEALEVEL_DEVICES=cuda)

sl_device_program(ze-visible visible.c)
add_dependencies(ze-visible cl_mock_cuda)
sl_device_run(ze-visible ze-visible ENV SEALEVEL_DEVICES=cpu,cuda)

add_test(NAME ze-tables COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_tables.py)
set_tests_properties(ze-tables PROPERTIES ENVIRONMENT
                     "SEALEVEL_DEVICES=cpu;SL_BUILD=${CMAKE_BINARY_DIR};SL_HEADERS=${SL_DEPS}/usr/include/level_zero")

# Every program above runs once more under the loader's layers. Their reports need the C++ library that they came with.
set(layers ZE_ENABLE_VALIDATION_LAYER ZE_ENABLE_PARAMETER_VALIDATION ZE_ENABLE_TRACING_LAYER
           ZEL_ENABLE_BASIC_LEAK_CHECKER ZEL_ENABLE_CERTIFICATION_CHECKER)
list(TRANSFORM layers APPEND =1)
get_directory_property(tests TESTS)
foreach(test ${tests})
  string(REGEX REPLACE "\\.cpu$" "" name ${test})
  if(SL_HAVE_CURRENT_LOADER AND TARGET ${name})
    get_test_property(${test} ENVIRONMENT settings)
    # The handle checker lets no physical memory be destroyed, and knows no component of Sysman.
    if(NOT name MATCHES "virtual|cards|sysman")
      list(APPEND settings ZE_ENABLE_HANDLE_LIFETIME=1)
    endif()
    if(NOT name MATCHES "queues") # The events checker damages the heap when two threads call it.
      list(APPEND settings ZEL_ENABLE_EVENTS_CHECKER=1)
    endif()
    sl_device_run(${name}.layers ${name} ENV ${settings} ${layers} LD_LIBRARY_PATH=${SL_DEPS}/loader/lib)
  endif()
endforeach()
