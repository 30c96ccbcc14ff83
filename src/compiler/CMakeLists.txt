# LLVM is linked statically and hidden, so that it cannot meet another copy in the process.
execute_process(COMMAND ${SL_LLVM}/bin/llvm-config --link-static --libfiles
                        x86codegen x86asmparser nvptxcodegen passes linker bitreader bitwriter irreader
                OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
list(FILTER llvm_archives EXCLUDE REGEX Polly)

# What comes before LLVM is linked into the driver, so that a warm start does not load the compiler.
file(GLOB portable CONFIGURE_DEPENDS portable/*.c)
add_library(sl_portable STATIC ${portable})
target_link_libraries(sl_portable PUBLIC sl_base)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${portable} ${CMAKE_CURRENT_SOURCE_DIR}/process/main.c)
add_library(sl_compiler OBJECT ${sources})
target_include_directories(sl_compiler SYSTEM PUBLIC ${SL_LLVM}/include)
target_link_libraries(sl_compiler PUBLIC sl_base ${llvm_archives} -l:libstdc++.so.6 z zstd m)
add_subdirectory(builtins)

add_library(sealevel-compiler SHARED)
target_link_libraries(sealevel-compiler PRIVATE sl_compiler)
target_link_options(sealevel-compiler PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    -Wl,-z,nodelete -Wl,-z,pack-relative-relocs)
if(NOT SL_SANITIZE) # A sanitizer's functions come from the program.
  target_link_options(sealevel-compiler PRIVATE -Wl,-z,defs)
endif()

# The program in which the driver runs that library. It lies beside it.
add_executable(sl_compiler_process process/main.c)
target_link_libraries(sl_compiler_process PRIVATE sl_portable)
set_target_properties(sl_compiler_process PROPERTIES OUTPUT_NAME sealevel-compiler
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(sealevel-compiler sl_compiler_process)

if(SL_SANITIZE MATCHES thread) # These two go without it, and so cannot use the libraries that have it.
  get_target_property(base sl_base SOURCES)
  target_sources(sealevel-compiler PRIVATE ${base})
  target_sources(sl_compiler_process PRIVATE ${base} ${portable})
endif()
