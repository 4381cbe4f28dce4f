// A server on H2O's library and its own event loop, with pinwheel-http's replies to `GET /` and to
// `GET /bytes?n=1048576`.
//   h2o-http PORT THREADS

#include "epoll_server.hpp"

#define H2O_USE_LIBUV 0
#include <h2o.h>

#include <csignal>

namespace {

int greet(h2o_handler_t* /*handler*/, h2o_req_t* request) {
    request->res.status = 200;
    request->res.content_length = greeting.size();
    h2o_add_header(&request->pool, &request->res.headers, H2O_TOKEN_CONTENT_TYPE, nullptr, plainText.data(),
                   plainText.size());
    h2o_send_inline(request, greeting.data(), greeting.size());
    return 0;
}

/// The body outlives the request, so H2O sends it with no copy.
int sendMebibyte(h2o_handler_t* /*handler*/, h2o_req_t* request) {
    static const std::string letters(std::size_t{1024} * 1024, 'a');
    static h2o_generator_t noMore{};
    request->res.status = 200;
    request->res.content_length = letters.size();
    h2o_iovec_t body = h2o_iovec_init(letters.data(), letters.size());
    h2o_start_response(request, &noMore);
    h2o_send(request, &body, 1, H2O_SEND_STATE_FINAL);
    return 0;
}

void acceptOne(h2o_socket_t* listener, const char* error) {
    h2o_socket_t* client = error == nullptr ? h2o_evloop_socket_accept(listener) : nullptr;
    if (client != nullptr) h2o_accept(static_cast<h2o_accept_ctx_t*>(listener->data), client);
}

void serve(int fd) {
    h2o_globalconf_t config{};
    h2o_config_init(&config);
    constexpr std::string_view name = "default";
    h2o_hostconf_t* host = h2o_config_register_host(&config, h2o_iovec_init(name.data(), name.size()), 65535);
    h2o_create_handler(h2o_config_register_path(host, "/bytes", 0), sizeof(h2o_handler_t))->on_req = sendMebibyte;
    h2o_create_handler(h2o_config_register_path(host, "/", 0), sizeof(h2o_handler_t))->on_req = greet;

    h2o_context_t context{};
    h2o_context_init(&context, h2o_evloop_create(), &config);
    h2o_accept_ctx_t accepting{.ctx = &context, .hosts = config.hosts};
    h2o_socket_t* listener = h2o_evloop_socket_create(context.loop, fd, H2O_SOCKET_FLAG_DONT_READ);
    listener->data = &accepting;
    h2o_socket_read_start(listener, acceptOne);
    for (;;) h2o_evloop_run(context.loop, INT32_MAX);
}

} // namespace

int main(int argc, char** argv) {
    (void)std::signal(SIGPIPE, SIG_IGN);
    return serveOnThreads(argc, argv, serve);
}
