#include <pinwheel/core/fiber.hpp>

extern "C" int answerFromAFiber() {
    const auto answer = [] {
        pinwheel::sleepFor(std::chrono::milliseconds{1});
        return 42;
    };
    return pinwheel::spawn(answer).join();
}
