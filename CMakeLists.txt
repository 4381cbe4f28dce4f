cmake_minimum_required(VERSION 3.22)
project(pinwheel VERSION 1.0.0 LANGUAGES CXX DESCRIPTION "A thread-per-core sharded runtime for Linux")

option(PINWHEEL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PINWHEEL_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PINWHEEL_BUILD_PROGRAMS "Build the pinwheel program and the example servers" ${PROJECT_IS_TOP_LEVEL})
option(PINWHEEL_TLS "Build TLS, with OpenSSL" ON)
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

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(PinwheelTargets)

find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(fmt 9 REQUIRED)
find_package(Hwloc REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

add_subdirectory(core)
add_subdirectory(shard)
add_subdirectory(net)
add_subdirectory(bench)
if(PINWHEEL_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

include(PinwheelInstall)
