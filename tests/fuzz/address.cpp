// What parses can be printed, and then parses to the same.

#include "fuzz.hpp"

#include <pinwheel/net/address.hpp>

void fuzz(std::string_view bytes) {
    using pinwheel::Address;
    if (const auto address = Address::parse(bytes)) require(Address::parse(address->toString()) == address);
}
