cmake_minimum_required(VERSION 3.22)
project(pinwheel VERSION 1.1.0 LANGUAGES CXX DESCRIPTION "A thread-per-core sharded runtime for Linux")

option(PINWHEEL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PINWHEEL_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PINWHEEL_BUILD_PROGRAMS "Build the pinwheel program and the example servers" ${PROJECT_IS_TOP_LEVEL})
option(PINWHEEL_INSTALL "Install Pinwheel; turn it off to link a parent's own {fmt} that is not installed" ON)
option(PINWHEEL_TLS "Build TLS, with OpenSSL" ON)
option(PINWHEEL_URING "Use io_uring for files, if liburing is there" ON)
option(PINWHEEL_WERROR "Treat warnings in Pinwheel's own code as errors" OFF)
set(PINWHEEL_SANITIZE "" CACHE STRING "Build with a sanitizer: address (with undefined) or thread")

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

# Compiling a layer's files together takes a third of the time, and lets the reactor's loop inline across them.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()

# A parent project's find modules may define other targets than those that CMake's own do, or none.
set(CMAKE_MODULE_PATH "")

include(GNUInstallDirs)
include(cmake/PinwheelDependencies.cmake)
include(cmake/PinwheelTargets.cmake)

add_subdirectory(core)
add_subdirectory(shard)
add_subdirectory(net)
add_subdirectory(bench)
if(PINWHEEL_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

if(PINWHEEL_INSTALL)
    include(cmake/PinwheelInstall.cmake)
endif()
