// Boost.Fiber doing the work of suites/fibers.cpp. Its stacks come from a pool, which is its fastest allocator and has
// no guard pages.

#include "../suites/support.hpp"

#include <boost/fiber/buffered_channel.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/operations.hpp>
#include <boost/fiber/pooled_fixedsize_stack.hpp>

namespace {

namespace fibers = boost::fibers;

void boostYield(benchmark::State& state) {
    const auto count = state.range(0);
    fibers::pooled_fixedsize_stack stacks;
    bool over = false;
    std::vector<fibers::fiber> others;
    for (auto i = count; i > 1; --i) {
        others.emplace_back(std::allocator_arg, stacks, [&] {
            while (!over) boost::this_fiber::yield();
        });
    }
    boost::this_fiber::yield();
    while (state.KeepRunningBatch(count)) boost::this_fiber::yield();
    over = true;
    for (fibers::fiber& other : others) other.join();
}
BENCHMARK(boostYield)->Name("yield/boostFiber")->Arg(2)->Arg(10'000);

void boostSpawnAndJoin(benchmark::State& state) {
    fibers::pooled_fixedsize_stack stacks;
    while (state.KeepRunning()) {
        int result = 0;
        fibers::fiber{std::allocator_arg, stacks, [&] { result = 1; }}.join();
        benchmark::DoNotOptimize(result);
    }
}
BENCHMARK(boostSpawnAndJoin)->Name("spawnJoin/boostFiber");

void boostChannel(benchmark::State& state) {
    fibers::buffered_channel<int> there{2}; // which holds one value
    fibers::buffered_channel<int> back{2};
    fibers::fiber other{[&] {
        for (int number = 0; there.pop(number) == fibers::channel_op_status::success;) back.push(number ^ 1);
    }};
    for (int number = 0; state.KeepRunning(); back.pop(number)) there.push(number);
    there.close();
    other.join();
}
BENCHMARK(boostChannel)->Name("channel/boostFiber");

} // namespace
