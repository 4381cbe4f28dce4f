#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char** argv) {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet
    setenv("RC_PARAMS", "seed=1 max_success=300", 0); // the same cases every time, unless the caller chooses others
    unsetenv("PINWHEEL_CPUS");
    unsetenv("PINWHEEL_SHARDS");
    // NOLINTEND(concurrency-mt-unsafe)
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
}
