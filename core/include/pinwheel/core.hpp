#pragma once

// One reactor: fibers, timers, idlers, sources and stats.

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/config.hpp>
#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/idler.hpp>
#include <pinwheel/core/log.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/signals.hpp>
#include <pinwheel/core/source.hpp>
#include <pinwheel/core/stats.hpp>
#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/core/time.hpp>
