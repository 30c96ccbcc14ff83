foreach(subject functions printf)
  sl_device_test(opencl_c-${subject} ${subject}.c)
  target_link_libraries(opencl_c-${subject} PRIVATE kernel_builds)
endforeach()
sl_device_run(opencl_c-printf.32x2 opencl_c-printf ENV SEALEVEL_DEVICES=cpu SEALEVEL_GANG=32x2)

sl_core_program(opencl_c-builds builds.c sources.c binaries.c)
target_compile_definitions(opencl_c-builds PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
sl_device_run(opencl_c-builds opencl_c-builds ENV SEALEVEL_DEVICES=cpu)

add_test(NAME opencl_c-declarations
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/declarations.py $<TARGET_FILE:sl_cli>)

# localedef complains of the categories that are left out, and writes the one that is there.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/locales)
execute_process(COMMAND localedef -c -i ${CMAKE_CURRENT_SOURCE_DIR}/comma.locale ${CMAKE_BINARY_DIR}/locales/comma
                OUTPUT_QUIET ERROR_QUIET)
