# SL_SANITIZE is what follows -fsanitize= for all of the project's own code. The presets asan and tsan set it.
set(SL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT SL_SANITIZE)
  return()
endif()

set(in_compiler $<STREQUAL:$<TARGET_PROPERTY:NAME>,sl_compiler>)
set(sanitizing -fsanitize=${SL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -gline-tables-only)
if(SL_SANITIZE MATCHES thread)
  # Each compilation has one thread and shares nothing, and LLVM's own locks are out of the sanitizer's sight.
  add_compile_options("$<$<NOT:${in_compiler}>:${sanitizing}>")
else()
  # The fuzzer of SPIR-V follows the compiler's coverage.
  add_compile_options(${sanitizing} $<${in_compiler}:-fsanitize=fuzzer-no-link>)
endif()
add_link_options(-fsanitize=${SL_SANITIZE})
