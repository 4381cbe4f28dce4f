file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kv-tests ${sources})
target_link_libraries(kv-tests PRIVATE pinwheel_kv pinwheel_test_support)
target_include_directories(kv-tests PRIVATE ${PROJECT_SOURCE_DIR}/net/examples)
target_link_options(kv-tests PRIVATE LINKER:--wrap=_Znwm) # operator new, for failing_allocation.cpp
pinwheel_compile_strictly(kv-tests)
pinwheel_reuse_test_support_header(kv-tests)
gtest_discover_tests(kv-tests TEST_PREFIX kv. DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS kv TIMEOUT ${PINWHEEL_TEST_SECONDS})
