#include "output_file.hpp"

#include <pinwheel/net/admin_server.hpp>

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

namespace pinwheel::cli {
namespace {

void writeText(const std::string& path, std::ios::openmode mode, std::string_view text) {
    std::ofstream file{path, mode};
    file << text << std::flush;
    if (!file) throw std::system_error{errno, std::system_category(), "cannot write " + path};
}

} // namespace

OutputFile::OutputFile(std::string path) : path_{std::move(path)} {
    std::error_code ignored;                              // the write names any fault of the path
    if (std::filesystem::is_fifo(path_, ignored)) return; // its reader would take a trial for the whole output
    const bool isNew = std::filesystem::symlink_status(path_, ignored).type() == std::filesystem::file_type::not_found;
    writeText(path_, std::ios::app, "");
    if (isNew) std::filesystem::remove(path_, ignored);
}

void OutputFile::write(std::string_view text) const { writeText(path_, std::ios::trunc, text); }

void OutputFile::writePage(const Json& recording) const {
    const std::string json = recording.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
    write(detail::dashboardPage(json));
}

} // namespace pinwheel::cli
