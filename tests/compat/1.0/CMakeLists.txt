# A user's project. It builds inside Pinwheel's tests, or alone against an installed Pinwheel.
cmake_minimum_required(VERSION 3.22)

if(NOT TARGET pinwheel::core)
    project(user CXX)
    enable_testing()
    find_package(pinwheel 1.0 REQUIRED)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(pinwheel_pc REQUIRED pinwheel>=1.0)
    find_file(gdb_script share/pinwheel/gdb/pinwheel.py PATHS ${CMAKE_PREFIX_PATH} REQUIRED)
    find_path(programs pinwheel-echo PATH_SUFFIXES bin)
else()
    foreach(option BUILD_TESTS BUILD_BENCHMARKS BUILD_PROGRAMS TLS WERROR SANITIZE)
        if(NOT DEFINED PINWHEEL_${option})
            message(FATAL_ERROR "Release 1.0 has the option PINWHEEL_${option}")
        endif()
    endforeach()
    if(PINWHEEL_BUILD_PROGRAMS)
        set(programs $<TARGET_FILE_DIR:pinwheel-echo>)
    else()
        set(programs "")
    endif()
endif()

find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Each program links one target alone, and sees only that layer's umbrella header.
foreach(layer core shard net)
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
    add_executable(compat-1.0-${layer} ${sources})
    target_link_libraries(compat-1.0-${layer} PRIVATE pinwheel::${layer} GTest::gtest_main)
    set_target_properties(compat-1.0-${layer} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    add_test(NAME compat.1.0.${layer} COMMAND compat-1.0-${layer})
endforeach()
target_sources(compat-1.0-net PRIVATE headers.cpp) # last in its unit, so that it makes up for no umbrella header

set(certificate "")
set(key "")
get_target_property(definitions pinwheel::net INTERFACE_COMPILE_DEFINITIONS)
if(PINWHEEL_TLS OR "PINWHEEL_TLS" IN_LIST definitions)
    set(certificate ${CMAKE_CURRENT_BINARY_DIR}/certificate.pem)
    set(key ${CMAKE_CURRENT_BINARY_DIR}/key.pem)
    execute_process(
        COMMAND openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=localhost
                -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -out ${certificate} -keyout ${key}
        ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
    target_compile_definitions(compat-1.0-net PRIVATE CERTIFICATE_FILE="${certificate}" KEY_FILE="${key}")
endif()

if(programs)
    add_test(NAME compat.1.0.programs
        COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/programs)
    set_tests_properties(compat.1.0.programs PROPERTIES
        ENVIRONMENT "PINWHEEL_BIN=${programs};CERTIFICATE_FILE=${certificate};KEY_FILE=${key}")
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 300)
