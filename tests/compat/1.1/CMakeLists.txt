# A user's project. It builds inside Pinwheel's tests, or alone against an installed Pinwheel.
cmake_minimum_required(VERSION 3.22)

if(NOT TARGET pinwheel::core)
    project(user CXX)
    enable_testing()
    find_package(pinwheel 1.1 REQUIRED COMPONENTS core shard net program sim)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(pinwheel_pc REQUIRED pinwheel>=1.1)
    find_path(programs pinwheel-proxy PATH_SUFFIXES bin)
else()
    foreach(option INSTALL URING)
        if(NOT DEFINED PINWHEEL_${option})
            message(FATAL_ERROR "Release 1.1 has the option PINWHEEL_${option}")
        endif()
    endforeach()
    set(programs $<TARGET_FILE_DIR:pinwheel-proxy>)
endif()

find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# One unit, from the lowest layer up, so that no file gets a name from the header of a higher one.
add_executable(compat-1.1-library
    library/groups.cpp library/stats.cpp library/files.cpp library/helpers.cpp
    library/shards.cpp
    library/servers.cpp library/http_server.cpp library/http_client.cpp library/web_socket.cpp library/tls.cpp
    library/program.cpp library/simulation.cpp)
target_link_libraries(compat-1.1-library PRIVATE pinwheel::program pinwheel::sim GTest::gtest_main)
set_target_properties(compat-1.1-library PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME compat.1.1.library COMMAND compat-1.1-library)
set_tests_properties(compat.1.1.library PROPERTIES ENVIRONMENT_MODIFICATION PINWHEEL_SEED=unset:)

set(certificate "")
get_target_property(definitions pinwheel::net INTERFACE_COMPILE_DEFINITIONS)
if(PINWHEEL_TLS OR "PINWHEEL_TLS" IN_LIST definitions)
    set(certificate ${CMAKE_CURRENT_BINARY_DIR}/certificate-and-key.pem)
    execute_process(
        COMMAND openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=localhost
                -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -keyout -
        OUTPUT_FILE ${certificate} ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
    target_compile_definitions(compat-1.1-library PRIVATE PEM_FILE="${certificate}")
endif()

if(programs)
    add_test(NAME compat.1.1.programs
        COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/programs)
    set_tests_properties(compat.1.1.programs PROPERTIES ENVIRONMENT "PINWHEEL_BIN=${programs};PEM_FILE=${certificate}")
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 300)
