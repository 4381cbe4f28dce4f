#pragma once

/// @file
/// One reactor: fibers, tick tasks, scheduling groups, timers, idlers, sources, synchronisation and stats.

#include <pinwheel/core/activity_scope.hpp>
#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/aligned_buffer.hpp>
#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/channel.hpp>
#include <pinwheel/core/condition_variable.hpp>
#include <pinwheel/core/config.hpp>
#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/delay_histogram.hpp>
#include <pinwheel/core/event.hpp>
#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/fiber_local.hpp>
#include <pinwheel/core/file.hpp>
#include <pinwheel/core/future.hpp>
#include <pinwheel/core/idler.hpp>
#include <pinwheel/core/log.hpp>
#include <pinwheel/core/manual_clock.hpp>
#include <pinwheel/core/mutex.hpp>
#include <pinwheel/core/offload.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/core/reactor_handle.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/scheduling_group.hpp>
#include <pinwheel/core/scheduling_group_stats.hpp>
#include <pinwheel/core/scope.hpp>
#include <pinwheel/core/semaphore.hpp>
#include <pinwheel/core/signals.hpp>
#include <pinwheel/core/source.hpp>
#include <pinwheel/core/stats.hpp>
#include <pinwheel/core/task.hpp>
#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/core/timeout.hpp>
#include <pinwheel/core/timer.hpp>
#include <pinwheel/core/wait_any.hpp>

/// All of Pinwheel's public names.
namespace pinwheel {}
