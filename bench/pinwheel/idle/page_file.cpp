#include "page_file.hpp"

#include <pinwheel/core/file_stream.hpp>
#include <pinwheel/core/file_system.hpp>
#include <pinwheel/core/reactor.hpp>

#include <fmt/format.h>

#include <cstring>
#include <random>
#include <stdexcept>

namespace pinwheel::cli {
namespace {

constexpr std::size_t pageSize = 4096;
constexpr std::uint64_t pagesInMebibyte = 256;

Result<File> writePages(const PageFileOptions& options, std::uint64_t pages) {
    const std::string path = fmt::format("{}/pinwheel-idle-{:08x}", options.directory, std::random_device{}());
    FileWriter out{PINWHEEL_TRY(File::openWith(
        path,
        {.mode = File::Mode::ReadWrite, .create = File::Create::New, .permissions = 0600, .direct = options.direct}))};
    PINWHEEL_TRY(removeFile(path));
    std::string page(pageSize, '.');
    for (std::uint64_t number = 0; number < pages; ++number) {
        std::memcpy(page.data(), &number, sizeof number);
        PINWHEEL_TRY(out.write(page));
    }
    return out.finish();
}

File writePagesOrThrow(const PageFileOptions& options, std::uint64_t pages, const Config& config) {
    Result<File> file = Reactor{config}.run([&] { return writePages(options, pages); });
    if (file) return std::move(*file);
    if (file.error() == Error::NoDirectIo) {
        throw std::runtime_error{
            fmt::format("{:?} has no direct I/O; give another --directory, or --cached", options.directory)};
    }
    throw std::system_error{file.error(), fmt::format("cannot write a file in {:?}", options.directory)};
}

/// Neighbouring numbers give pages that are far apart.
std::uint64_t choosePage(std::uint64_t number, std::uint64_t pages) noexcept {
    return (scramble(number) >> 32U) % pages;
}

} // namespace

PageFile::PageFile(const PageFileOptions& options, const Config& config)
    : pages_{options.mebibytes * pagesInMebibyte}, file_{writePagesOrThrow(options, pages_, config)} {}

Requester PageFile::requester() const {
    return [this, buffer = file_.makeBuffer(pageSize)](std::uint64_t number) mutable {
        const std::uint64_t page = choosePage(number, pages_);
        const Result<std::size_t> count = file_.readAt(page * pageSize, buffer);
        if (!count) throw std::system_error{count.error(), "a read failed"};
        if (*count != pageSize || std::memcmp(buffer.data(), &page, sizeof page) != 0) {
            throw std::runtime_error{fmt::format("the read of page {} gave other bytes", page)};
        }
    };
}

} // namespace pinwheel::cli
