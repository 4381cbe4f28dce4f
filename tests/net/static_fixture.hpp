#pragma once

#include "http_fixture.hpp"

#include <pinwheel/net/static_files.hpp>

#include <filesystem>
#include <fstream>

namespace pinwheel::test {

/// Serves the folder `www` at `/files`, on one shard. Beside the folder lies a file that must never be served.
template <std::derived_from<Http> Fixture>
struct WithFolder : Fixture {
    WithFolder() {
        EXPECT_NE(mkdtemp(scratch.data()), nullptr);
        put("../secret.txt", "secret");
        put("hello.txt", "Hello, World!");
        this->shards = 1;
        mountWith({});
    }
    ~WithFolder() override { std::filesystem::remove_all(scratch); }

    void mountWith(const StaticFilesOptions& options) {
        this->routes = HttpRouter{};
        this->routes.mount("/files", staticFiles(pathOf(""), options));
    }

    [[nodiscard]] std::string pathOf(const std::string& name) const { return scratch + "/www/" + name; }

    void put(const std::string& name, std::string_view bytes) const {
        std::filesystem::create_directories(std::filesystem::path{pathOf(name)}.parent_path());
        std::ofstream{pathOf(name)} << bytes;
    }

    void link(const std::string& name, const std::string& target) const {
        std::filesystem::create_symlink(target, pathOf(name));
    }

    std::string scratch = "/var/tmp/pinwheel-test-XXXXXX"; ///< Unlike /tmp, it is seldom in memory.
};

} // namespace pinwheel::test
