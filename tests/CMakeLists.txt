find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
set(Python3_ROOT_DIR /usr) # the one that sees the system's redis-py
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

# Most faults of a runtime are hangs, so every test has a time limit.
set(PINWHEEL_TEST_SECONDS 300 CACHE STRING "The time limit of each test")
set(PINWHEEL_TEST_OPTIMIZATION -O0 CACHE STRING "How the unit tests are optimised; -O0 builds quickest")

if(NOT DEFINED CACHE{CMAKE_UNITY_BUILD_BATCH_SIZE})
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 20) # each unit reads the same headers again
endif()

# ctest reads this file first, so every test finds the peers that cmake/install-dependencies has unpacked.
file(CONFIGURE OUTPUT peers.cmake CONTENT [[set(ENV{PATH} "$ENV{PATH}:@PROJECT_SOURCE_DIR@/build-peers/bin")]] @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/peers.cmake)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(pinwheel_test_support STATIC ${sources})
target_include_directories(pinwheel_test_support PUBLIC . ../core/src ../shard/src ../net/src)
target_link_libraries(pinwheel_test_support PUBLIC pinwheel::shard GTest::gmock rapidcheck)
target_compile_options(pinwheel_test_support PUBLIC ${PINWHEEL_TEST_OPTIMIZATION}) # the library keeps its own level
pinwheel_compile_strictly(pinwheel_test_support)

# Every unit test includes support.hpp, which takes nearly half of its time to compile. Without unity, that is done once.
function(pinwheel_reuse_test_support_header target)
    if(NOT CMAKE_UNITY_BUILD)
        target_precompile_headers(${target} REUSE_FROM pinwheel_test_support)
    endif()
endfunction()
if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(pinwheel_test_support PRIVATE support/support.hpp)
endif()

file(GLOB sources CONFIGURE_DEPENDS clients/*.cpp)
add_library(pinwheel_test_clients STATIC ${sources})
target_link_libraries(pinwheel_test_clients PUBLIC pinwheel_test_support pinwheel::net PRIVATE pinwheel::nghttp2)
pinwheel_compile_strictly(pinwheel_test_clients)

set(alone "*LeastBusy*:*Steal*") # to these, a test on the same core is load
foreach(layer core files shard net kernel)
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
    add_executable(${layer}-tests ${sources})
    target_link_libraries(${layer}-tests PRIVATE pinwheel_test_support)
    pinwheel_compile_strictly(${layer}-tests)
    pinwheel_reuse_test_support_header(${layer}-tests)
    gtest_discover_tests(${layer}-tests TEST_PREFIX ${layer}. TEST_FILTER -${alone}
        DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${layer} TIMEOUT ${PINWHEEL_TEST_SECONDS})
    gtest_discover_tests(${layer}-tests TEST_PREFIX ${layer}. TEST_FILTER ${alone}
        DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${layer} TIMEOUT ${PINWHEEL_TEST_SECONDS} RUN_SERIAL ON)
endforeach()

target_link_libraries(net-tests PRIVATE pinwheel_test_clients pinwheel::nghttp2 pinwheel::wslay)
target_link_libraries(kernel-tests PRIVATE pinwheel::net)

# The files suite runs again as an ordinary user, and with io_uring_setup refused.
if(sanitizer)
    set(repeated FileBackend.*) # the other tests have been run on both back ends already
else()
    set(repeated *)
endif()
# tests/files/confinement.cpp reads PINWHEEL_CONFINEMENT. A death test starts the program afresh, which the
# ordinary user may not.
foreach(confinement OrdinaryUser NoRing)
    add_test(NAME files.AllAgain.${confinement} COMMAND files-tests --gtest_filter=${repeated}-*DeathTest*)
    set_tests_properties(files.AllAgain.${confinement} PROPERTIES
        LABELS files TIMEOUT ${PINWHEEL_TEST_SECONDS} ENVIRONMENT PINWHEEL_CONFINEMENT=${confinement})
endforeach()

if(PINWHEEL_TLS) # these tests play the peer with OpenSSL itself
    find_package(OpenSSL 3 REQUIRED)
    target_link_libraries(net-tests PRIVATE OpenSSL::SSL)
endif()

# With a deduced return type, a lambda that uses PINWHEEL_TRY would run off its end, so it must not compile.
file(CONFIGURE OUTPUT deduced_try.cpp CONTENT [[
#include <pinwheel/core/result.hpp>
auto lambda = [] { PINWHEEL_TRY(pinwheel::Result<void>{}); };
]])
add_test(NAME core.Try.IsRefusedInALambdaWithNoReturnType
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++23 -fsyntax-only -I${PROJECT_SOURCE_DIR}/core/include deduced_try.cpp)
set_tests_properties(core.Try.IsRefusedInALambdaWithNoReturnType PROPERTIES
    PASS_REGULAR_EXPRESSION "error: .*initializer list" TIMEOUT ${PINWHEEL_TEST_SECONDS})

# The models are the same in every build, so only the plain one checks them.
if(NOT sanitizer AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    add_test(NAME models COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/models/test_models.py)
    set_tests_properties(models PROPERTIES TIMEOUT ${PINWHEEL_TEST_SECONDS})
endif()

if(PINWHEEL_BUILD_PROGRAMS)
    # Small programs that the scripts run as a user's would be run.
    file(GLOB sources CONFIGURE_DEPENDS fixtures/*.cpp)
    foreach(source ${sources})
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE pinwheel::program fmt::fmt)
        target_compile_options(${name} PRIVATE -O1)
        pinwheel_compile_strictly(${name})
    endforeach()

    target_link_libraries(parked PRIVATE pinwheel::sim)
    target_compile_options(parked PRIVATE -g $<$<CXX_COMPILER_ID:Clang>:-fstandalone-debug>)
    add_test(NAME programs.soak COMMAND soak --duration 2s)
    set_tests_properties(programs.soak PROPERTIES TIMEOUT ${PINWHEEL_TEST_SECONDS})
    add_subdirectory(fuzz)
    add_subdirectory(manual)
    add_subdirectory(kv)
    add_subdirectory(sweep)
    add_subdirectory(sim)
    add_subdirectory(compat)

    # tests/package/run builds these outside the tree. They are here for the linter.
    foreach(name no_program simulated)
        add_library(${name} OBJECT EXCLUDE_FROM_ALL package/${name}.cpp)
        target_link_libraries(${name} PRIVATE pinwheel::net)
        pinwheel_compile_strictly(${name})
    endforeach()

    file(GLOB scripts CONFIGURE_DEPENDS programs/test_*.py)
    foreach(script ${scripts})
        cmake_path(GET script STEM name)
        string(REPLACE "test_" "programs." name ${name})
        add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script})
        set_tests_properties(${name} PROPERTIES TIMEOUT ${PINWHEEL_TEST_SECONDS}
            ENVIRONMENT "PINWHEEL_BIN=$<TARGET_FILE_DIR:pinwheel-echo>;PINWHEEL_TLS=$<BOOL:${PINWHEEL_TLS}>;PINWHEEL_SANITIZE=${sanitizer}")
    endforeach()
    set_tests_properties(programs.browser programs.browser_protocols programs.flame_graph PROPERTIES SKIP_RETURN_CODE 77)
endif()
