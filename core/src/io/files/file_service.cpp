#include "io/files/file_service.hpp"

#include "io/files/queue/backend_choice.hpp"
#include "io/files/queue/helper_backend.hpp"
#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

Result<void> FileService::chooseBackend() {
    const Config& config = reactor_.config;
    Inbox& inbox = *reactor_.inboxOrThrow();
    RingChoice choice = chooseRing(config);
    if (!choice.ring && config.fileBackend == Config::FileBackend::Uring) return failure(choice.refusal);

    auto transfers = std::make_unique<TransferQueue>(reactor_.scheduler, reactor_.steps);
    if (choice.ring) {
        auto backend =
            std::make_unique<RingBackend>(std::move(choice.ring), config.maxFileOperations, *transfers, reactor_.steps);
        RingBackend& ring = *backend;
        transfers->setBackend(std::move(backend));
        reactor_.idlers.add(ring); // the last step that can throw
        ring_ = &ring;
    } else {
        transfers->setBackend(std::make_unique<HelperBackend>(config, inbox, *transfers));
    }
    transfers_ = std::move(transfers);
    return {};
}

} // namespace pinwheel::detail
