// The part of a Responder that answers 101.

#include <pinwheel/net/any_stream.hpp>

#include "http/header_rules.hpp"
#include "http/response/responder.hpp"

#include <stdexcept>

namespace pinwheel::detail {

Result<void> Responder::checkUpgrade(std::string_view protocol) {
    requireStage(Stage::NotBegun, "upgrade");
    requireFieldValue("Upgrade", protocol);
    if (trimmed(protocol).empty()) throw std::invalid_argument{"HttpResponse::upgrade needs the name of a protocol"};

    bool isOffered = !offeredUpgradesOf(requestHead_).empty();
    forEachListElement(
        protocol, [&](std::string_view layer) { isOffered &= anyHeaderLists(requestHead_.headers, "Upgrade", layer); });
    if (isOffered && sink_->canHandOver()) return {};

    const auto refusal = refuseUpgrade({426, "this needs an upgrade of HTTP/1.1, in a request with no body"},
                                       std::errc::protocol_not_supported);
    headers_.set("Upgrade", protocol);
    return refusal;
}

std::unexpected<std::error_code> Responder::refuseUpgrade(Refusal answer, std::errc error) noexcept {
    fail(answer);
    upgradeError_ = error;
    return failure(error);
}

Result<UpgradedStream> Responder::upgrade(std::string_view protocol) {
    PINWHEEL_TRY(checkUpgrade(protocol));
    // From here on, the end of the client's input is the new protocol's to judge.
    if (disconnectScope_ != nullptr) disconnectScope_->dismiss();
    headers_.set("Upgrade", protocol);
    sink_->setHead({.status = switchingProtocols, .headers = headers_.text(), .hasUpgrade = true});
    status_ = switchingProtocols;
    stage_ = Stage::Broken;
    PINWHEEL_TRY(sink_->begin());
    PINWHEEL_TRY(sink_->flush());
    Result<UpgradedStream> stream = sink_->handOver();
    if (stream) stage_ = Stage::Complete;
    return stream;
}

Result<AnyStream> upgradeToAnyStream(HttpResponse& response, std::string_view protocol) {
    return AnyStream{PINWHEEL_TRY(Responder::of(response).upgrade(protocol))};
}

} // namespace pinwheel::detail
