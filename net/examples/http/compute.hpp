#pragma once

#include <pinwheel/core.hpp>

/// Holds the CPU for at least `length`, as code that computes would. Gives how long that really took.
inline pinwheel::Duration computeFor(pinwheel::Duration length) {
    const pinwheel::Clock::time_point start = pinwheel::now();
    pinwheel::Clock::time_point end = start;
    while (end - start < length) end = pinwheel::now(); // reading the clock is the work
    return end - start;
}
