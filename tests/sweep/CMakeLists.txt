# The policies of `pinwheel sweep` are plain values, so these tests start no thread and open no socket.
set(policies placement.cpp search.cpp shard_loads.cpp step.cpp verdict.cpp)
list(TRANSFORM policies PREPEND ${PROJECT_SOURCE_DIR}/bench/pinwheel/sweep/)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sweep-tests ${sources} ${policies})
target_link_libraries(sweep-tests PRIVATE
    pinwheel::shard fmt::fmt nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
target_include_directories(sweep-tests PRIVATE ${PROJECT_SOURCE_DIR}/bench/pinwheel)
target_compile_options(sweep-tests PRIVATE ${PINWHEEL_TEST_OPTIMIZATION})
pinwheel_compile_strictly(sweep-tests)
gtest_discover_tests(sweep-tests TEST_PREFIX sweep. DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS sweep TIMEOUT ${PINWHEEL_TEST_SECONDS})
