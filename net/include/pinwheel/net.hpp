#pragma once

// Sockets, TLS, the sharded server and HTTP.

#include <pinwheel/net/address.hpp>
#include <pinwheel/net/admin_server.hpp>
#include <pinwheel/net/buffered_stream.hpp>
#include <pinwheel/net/checked_handler.hpp>
#include <pinwheel/net/http_server.hpp>
#include <pinwheel/net/resolve.hpp>
#include <pinwheel/net/tcp_listener.hpp>
#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/net/tcp_stream.hpp>
#include <pinwheel/net/udp_socket.hpp>
#include <pinwheel/shard.hpp>

#ifdef PINWHEEL_TLS
#include <pinwheel/net/tls_stream.hpp>
#endif
