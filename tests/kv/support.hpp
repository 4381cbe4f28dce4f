#pragma once

#include <kv/store/store.hpp>
#include <support/sockets.hpp>

#include <optional>
#include <string>

namespace kv::test {

using namespace pinwheel::test;

inline Item& put(Store& store, std::string_view name, std::string_view bytes) {
    const Value value = Value::of(bytes);
    const Key key = Key::of(name);
    return store.put(key, store.find(key), value);
}

[[nodiscard]] inline std::optional<std::string> valueOf(Store& store, std::string_view name) {
    const Item* item = store.find(Key::of(name));
    if (item == nullptr) return std::nullopt;
    return std::string{item->value().bytes};
}

/// In a reactor with this, a fiber yields at every chance, so that turns can be counted.
[[nodiscard]] inline pinwheel::Config alwaysYielding() { return {.idlerInterval = 1ns}; }

/// How many turns another fiber gets while `work` runs.
template <std::invocable F>
[[nodiscard]] std::size_t turnsDuring(F work) {
    std::size_t turns = 0;
    const pinwheel::Fiber<void> other = pinwheel::spawn([&] {
        for (;; pinwheel::yield()) ++turns;
    });
    work();
    return turns;
}

} // namespace kv::test
