# SL_SANITIZE is what follows -fsanitize= for all of the project's own code. The presets asan and tsan set it.
set(SL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT SL_SANITIZE)
  return()
endif()

set(sanitizing -fsanitize=${SL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -gline-tables-only)
if(SL_SANITIZE MATCHES thread)
  # The compiler's process does one job at a time, and this sanitizer would make each one ten times slower.
  set(sanitized $<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,sl_compiler$<SEMICOLON>sealevel-compiler$<SEMICOLON>sl_compiler_process>>)
  add_compile_options("$<${sanitized}:${sanitizing}>")
  add_link_options($<${sanitized}:-fsanitize=thread>)
else()
  # The fuzzer of SPIR-V follows the compiler's coverage.
  add_compile_options(${sanitizing} $<$<STREQUAL:$<TARGET_PROPERTY:NAME>,sl_compiler>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=${SL_SANITIZE})
endif()
