# The library is compiled for NVPTX whatever it will run on: the scalar form has that target's address spaces, and its
# calling convention passes every value as it is.
set(flags --target=nvptx64 -cl-std=CL2.0 -cl-no-stdinc -cl-fp32-correctly-rounded-divide-sqrt -ffp-contract=off
          -fno-builtin -fno-convergent-functions -fno-ident -fno-strict-aliasing -fomit-frame-pointer
          -Xclang -no-enable-noundef-analysis -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops
          -mllvm -inline-threshold=10000 -Wall -Wextra -Werror -Wno-unused-function -Wno-unused-const-variable
          -Wno-bitwise-instead-of-logical -Wno-parentheses -I${PROJECT_SOURCE_DIR}/src -c -emit-llvm)
set(flags_32 -cl-single-precision-constant -Wno-literal-range)
file(GLOB parts CONFIGURE_DEPENDS library/*.cl ../image.h ../pixel.h)

foreach(isa SSE2 AVX2 AVX512 PTX)
  string(APPEND rows "    [SL_ISA_${isa}] = {")
  foreach(bits 32 64)
    set(name piece_${isa}_${bits})
    set(piece ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
    add_custom_command(OUTPUT ${piece} DEPENDS ${parts} VERBATIM
                       COMMAND ${SL_LLVM}/bin/clang ${flags} ${flags_${bits}} -DISA=${isa} -DBITS=${bits}
                               ${CMAKE_CURRENT_SOURCE_DIR}/library/library.cl -o ${piece})
    list(APPEND pieces ${piece})
    string(APPEND arrays "_Alignas(8) static const unsigned char ${name}[] = {\n#embed \"${piece}\"\n};\n")
    string(APPEND rows "{${name}, sizeof ${name}}, ")
  endforeach()
  string(APPEND rows "},\n")
endforeach()

# ccache does not follow #embed unless it preprocesses the file, which any mention of this macro makes it do.
string(PREPEND arrays "/* __TIME__ */\n")
file(CONFIGURE OUTPUT builtin_pieces.inc CONTENT "${arrays}static const sl_span pieces[][2] = {\n${rows}};\n")
add_custom_target(sl_builtin_pieces DEPENDS ${pieces})
add_dependencies(sl_compiler sl_builtin_pieces)
target_include_directories(sl_compiler SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(link.c TARGET_DIRECTORY sl_compiler PROPERTIES OBJECT_DEPENDS "${pieces}")
