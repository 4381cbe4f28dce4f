#pragma once

#include <pinwheel/net.hpp>

inline pinwheel::Address anyPort() { return pinwheel::Address::parse("127.0.0.1:0").value(); }

inline void onTwoShards(const std::function<void()>& test) { pinwheel::Runtime{{.shards = 2, .pin = false}}.run(test); }
