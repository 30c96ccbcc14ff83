# What the project's own Level Zero clients need: a loader, and kernels as SPIR-V.

# The current loader goes beside the library, where `sealevel exec` finds it. Its package's other libraries stay behind.
set(SL_BUNDLED_LOADER_DIR ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loader)
file(GLOB bundled CONFIGURE_DEPENDS ${SL_DEPS}/loader/lib/libze_*.so.1)
file(REMOVE_RECURSE ${SL_BUNDLED_LOADER_DIR})
file(COPY ${bundled} DESTINATION ${SL_BUNDLED_LOADER_DIR} FOLLOW_SYMLINK_CHAIN)

# SL_ZE_LOADER is what clients link: the current loader, or the system's where there is none.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(bundled)
  set(SL_HAVE_CURRENT_LOADER ON)
  set(SL_ZE_LOADER ${SL_BUNDLED_LOADER_DIR}/libze_loader.so.1)
else()
  # A program that calls an entry point which that loader lacks ends there, and CTest counts it as skipped.
  set(SL_ZE_LOADER -l:libze_loader.so.1 -Wl,-z,undefs,-z,lazy)
endif()

# The producer of SPIR-V from OpenCL C. Clang 22's own back end leaves some built-ins behind as imports, and clang 15's
# optimizer gives modules that are not valid, so optimizing is left to the driver. -O0 would forbid that.
set(SL_SPIRV_CLANG clang-15)
set(SL_SPIRV_CLANG_FLAGS --target=spir64 -O2 -Xclang -disable-llvm-passes -c -emit-llvm)
set(SL_SPIRV_TRANSLATOR llvm-spirv-15)

# Adds a target that turns each NAME.cl into NAME.spv in the current build folder. A source's COMPILE_OPTIONS
# property goes to clang.
function(sl_add_spirv_modules target)
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    add_custom_command(OUTPUT ${name}.spv BYPRODUCTS ${name}.bc DEPENDS ${source} VERBATIM
                       COMMAND ${SL_SPIRV_CLANG} ${SL_SPIRV_CLANG_FLAGS} ${options} ${source} -o ${name}.bc
                       COMMAND ${SL_SPIRV_TRANSLATOR} ${name}.bc -o ${name}.spv
                       COMMAND spirv-val ${name}.spv)
    list(APPEND modules ${name}.spv)
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${modules})
endfunction()
