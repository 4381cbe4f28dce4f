#include "csv.hpp"

#include <nlohmann/json.hpp>

namespace pinwheel::cli {

std::string csvCells(const Json& object, std::initializer_list<const char*> keys) {
    std::string cells;
    for (const char* key : keys) {
        const Json value = object.value(key, Json());
        cells += ',';
        if (value.is_number() || value.is_boolean()) cells += value.dump();
    }
    return cells;
}

} // namespace pinwheel::cli
