#pragma once

#include <memory>
#include <typeindex>
#include <utility>
#include <vector>

namespace pinwheel::detail {

/// The objects that middleware has attached to one request: at most one of each type.
class RequestContexts {
public:
    template <typename T>
    [[nodiscard]] T* find() const noexcept {
        for (const Entry& entry : entries_) {
            if (entry.type == typeid(T)) return static_cast<T*>(entry.object.get());
        }
        return nullptr;
    }

    /// There must be no `T` yet.
    template <typename T, typename... Args>
    T& add(Args&&... arguments) {
        std::shared_ptr<T> made = std::make_shared<T>(std::forward<Args>(arguments)...);
        entries_.push_back({typeid(T), made});
        return *made;
    }

    /// Destroys the newest first, since it may refer to the others. Each destructor can still find those.
    void clear() noexcept {
        while (!entries_.empty()) {
            const Entry newest = std::move(entries_.back());
            entries_.pop_back();
        }
    }

private:
    struct Entry {
        std::type_index type;
        std::shared_ptr<void> object;
    };

    std::vector<Entry> entries_;
};

} // namespace pinwheel::detail
