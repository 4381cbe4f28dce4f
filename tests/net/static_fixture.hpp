#pragma once

#include "http_fixture.hpp"

#include <pinwheel/net/static_files.hpp>

#include <filesystem>
#include <fstream>

namespace pinwheel::test {

/// One reply, as it came.
struct StaticReply {
    explicit StaticReply(const std::string& text) {
        const std::size_t endOfHead = text.find("\r\n\r\n");
        if (endOfHead == std::string::npos) return;
        head = text.substr(0, endOfHead + 2);
        body = text.substr(endOfHead + 4);
        status = std::stoi(head.substr(head.find(' ')));
    }

    /// Empty if there is none.
    [[nodiscard]] std::string header(const std::string& name) const {
        const std::string start = "\r\n" + name + ": ";
        if (!head.contains(start)) return "";
        const std::string rest = head.substr(head.find(start) + start.size());
        return rest.substr(0, rest.find('\r'));
    }

    int status = 0;
    std::string head;
    std::string body;
};

/// Serves the folder `www` at `/files`, on one shard. Beside the folder lies a file that must never be served.
struct StaticFiles : Http {
    StaticFiles() {
        EXPECT_NE(mkdtemp(scratch.data()), nullptr);
        put("../secret.txt", "secret");
        put("hello.txt", "Hello, World!");
        shards = 1;
        mountWith({});
    }
    ~StaticFiles() override { std::filesystem::remove_all(scratch); }

    void mountWith(const StaticFilesOptions& options) {
        routes = HttpRouter{};
        routes.mount("/files", staticFiles(pathOf(""), options));
    }

    [[nodiscard]] std::string pathOf(const std::string& name) const { return scratch + "/www/" + name; }

    void put(const std::string& name, std::string_view bytes) const {
        std::filesystem::create_directories(std::filesystem::path{pathOf(name)}.parent_path());
        std::ofstream{pathOf(name)} << bytes;
    }

    void link(const std::string& name, const std::string& target) const {
        std::filesystem::create_symlink(target, pathOf(name));
    }

    /// Each of `headers` ends with its line break.
    [[nodiscard]] static std::string requestFor(const std::string& target, const std::string& headers = "") {
        return "GET " + target + " HTTP/1.1\r\nHost: h\r\n" + headers + "\r\n";
    }

    [[nodiscard]] StaticReply fetch(const std::string& target, const std::string& headers = "") const {
        return StaticReply{ask(requestFor(target, headers))};
    }

    std::string scratch = "/var/tmp/pinwheel-test-XXXXXX"; ///< Unlike /tmp, it is seldom in memory.
};

} // namespace pinwheel::test
