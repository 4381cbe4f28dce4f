#pragma once

// A simulated kernel that is kinder than the real one would pass tests that should fail. So each of these tests runs on
// both, and its expectations are the real kernel's.

#include "simulated.hpp"

#include <filesystem>

namespace pinwheel::test {

enum class WhichKernel : std::uint8_t { Real, Simulated };

class OnBothKernels : public testing::TestWithParam<WhichKernel> {
protected:
    /// Runs `body` in a fiber, with an empty `directory`.
    void run(const std::function<void()>& body) {
        if (GetParam() == WhichKernel::Simulated) {
            expectAllPass(sanitized ? 8 : 30, [&](Simulation&) { inFiber(body); });
            return;
        }
        directory = "/var/tmp/pinwheel-test-XXXXXX";
        ASSERT_NE(mkdtemp(directory.data()), nullptr);
        const AtExit cleanUp{[this] { std::filesystem::remove_all(directory); }};
        inFiber(body);
    }

    [[nodiscard]] std::string path(const std::string& name) const { return directory + '/' + name; }

    std::string directory = "/var/tmp";
};

inline const auto bothKernels = testing::Values(WhichKernel::Real, WhichKernel::Simulated);

inline std::string nameOfKernel(const testing::TestParamInfo<WhichKernel>& info) {
    return info.param == WhichKernel::Real ? "Real" : "Simulated";
}

} // namespace pinwheel::test
