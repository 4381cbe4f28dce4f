file(GLOB sources CONFIGURE_DEPENDS *.cpp soak/*.cpp)
add_executable(sim-tests ${sources})
target_link_libraries(sim-tests PRIVATE pinwheel::sim pinwheel_kv pinwheel_proxy pinwheel_test_clients)
target_include_directories(sim-tests PRIVATE . ${PROJECT_SOURCE_DIR}/net/examples)
# The manual's programs, whose warnings are for manual-programs to find.
target_include_directories(sim-tests SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/tests/manual)
pinwheel_compile_strictly(sim-tests)
pinwheel_reuse_test_support_header(sim-tests)
gtest_discover_tests(sim-tests TEST_PREFIX sim. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES LABELS sim TIMEOUT ${PINWHEEL_TEST_SECONDS})
