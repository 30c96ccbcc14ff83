cmake_minimum_required(VERSION 3.25)
project(Sealevel VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

set(SL_DEPS ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Where scripts/install-deps unpacks packages")
set(SL_LLVM /usr/lib/llvm-22 CACHE PATH "The prefix of LLVM 22")
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_compile_options(-Wall -Wextra -Werror -ffunction-sections -fdata-sections)
add_compile_definitions(_GNU_SOURCE SL_VERSION="${PROJECT_VERSION}")
add_link_options(-fuse-ld=lld -Wl,--gc-sections -Wl,--build-id=sha1)
include_directories(src)
include_directories(SYSTEM ${SL_DEPS}/usr/include)

include(cmake/sanitizers.cmake)
include(cmake/clients.cmake)

add_subdirectory(src/base)
add_subdirectory(src/compiler)
add_subdirectory(src/core)
add_subdirectory(src/device)
add_subdirectory(src/api)
add_subdirectory(src/cli)
add_subdirectory(examples)
add_subdirectory(bench)

enable_testing()
add_subdirectory(tests)
