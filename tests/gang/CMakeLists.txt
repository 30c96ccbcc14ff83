# Each file is a kernel, the options for `sealevel compile` on its RUN line, and what FileCheck must find in the output.
# These tests hold the kind of code that comes out; tests/random and tests/kernels hold its results.
file(GLOB kernels CONFIGURE_DEPENDS *.cl)
foreach(kernel ${kernels})
  cmake_path(GET kernel STEM name)
  add_test(NAME gang-${name}
           COMMAND sh -c "\"$0\" compile $(sed -n 's|^// RUN: ||p' \"$1\") \"$1\" | \"$2\" \"$1\""
                   $<TARGET_FILE:sl_cli> ${kernel} ${SL_LLVM}/bin/FileCheck)
endforeach()
