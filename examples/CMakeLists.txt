sl_add_spirv_modules(example_modules matmul.cl saxpy.cl life.cl)

add_executable(example-matmul matmul.c)
target_link_libraries(example-matmul PRIVATE ${SL_ZE_LOADER})
set_target_properties(example-matmul PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/loader")

add_executable(example-metrics metrics.c)
target_include_directories(example-metrics PRIVATE ../include)
target_link_libraries(example-metrics PRIVATE ${SL_ZE_LOADER})

add_executable(example-histogram histogram.c)
target_link_libraries(example-histogram PRIVATE OpenCL)

# Open MPI comes with `make test`, which may follow a first `make`. So the build looks for it again when it appears.
file(GLOB mpi_package CONFIGURE_DEPENDS /usr/lib/*/pkgconfig/ompi-c.pc)
find_package(PkgConfig REQUIRED)
pkg_check_modules(MPI QUIET IMPORTED_TARGET ompi-c)
if(MPI_FOUND)
  add_executable(example-life life.c)
  target_link_libraries(example-life PRIVATE PkgConfig::MPI ${SL_ZE_LOADER})
endif()
