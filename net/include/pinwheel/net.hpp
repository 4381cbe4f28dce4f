#pragma once

// Sockets and the sharded server.

#include <pinwheel/net/address.hpp>
#include <pinwheel/net/tcp_listener.hpp>
#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/net/tcp_stream.hpp>
#include <pinwheel/shard.hpp>
