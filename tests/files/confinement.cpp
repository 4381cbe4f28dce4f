// PINWHEEL_CONFINEMENT runs this program's tests as an `OrdinaryUser`, or where io_uring_setup gives EPERM (`NoRing`).

#include "fixture.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace pinwheel::test {
namespace {

class Confinement : public testing::Environment {
public:
    void SetUp() override {
        const char* chosen = secure_getenv("PINWHEEL_CONFINEMENT");
        if (chosen == nullptr) return;
        if (std::string_view{chosen} == "OrdinaryUser") {
            becomeOrdinaryUser();
        } else if (!emulated()) {
            ASSERT_TRUE(refuseSystemCall(SYS_io_uring_setup, EPERM));
        }
    }

private:
    static void becomeOrdinaryUser() {
        if (geteuid() != 0) return;
        constexpr unsigned nobody = 65534;
        ASSERT_EQ(setgid(nobody), 0);
        ASSERT_EQ(setuid(nobody), 0);
        prctl(PR_SET_DUMPABLE, 1); // or the process could not read its own /proc, nor be checked for leaks
    }
};

const testing::Environment* const confinement = testing::AddGlobalTestEnvironment(new Confinement);

} // namespace
} // namespace pinwheel::test
