#include "operations.hpp"

#include "../pacer.hpp"

#include <array>
#include <expected>
#include <string>

namespace kv::operations {
namespace {

/// A way to say when a key expires.
struct ExpiryUnit {
    std::string_view option;
    std::int64_t milliseconds;
    bool isRelative;
};

constexpr ExpiryUnit secondsFromNow{"ex", 1000, true};
constexpr std::array expiryUnits{secondsFromNow, ExpiryUnit{"px", 1, true}, ExpiryUnit{"exat", 1000, false},
                                 ExpiryUnit{"pxat", 1, false}};

const ExpiryUnit* findExpiryUnit(std::string_view word) {
    const auto* found =
        std::ranges::find_if(expiryUnits, [&](const ExpiryUnit& each) { return is(word, each.option); });
    return found != expiryUnits.end() ? found : nullptr;
}

/// Empty if the time is beyond what 64 bits hold.
std::optional<UnixTime> toUnixTime(std::int64_t amount, const ExpiryUnit& unit) {
    const std::int64_t start = unit.isRelative ? unixNow().time_since_epoch().count() : 0;
    std::int64_t when = 0;
    if (__builtin_mul_overflow(amount, unit.milliseconds, &when)) return std::nullopt;
    if (__builtin_add_overflow(when, start, &when)) return std::nullopt;
    return UnixTime{std::chrono::milliseconds{when}};
}

struct SetOptions {
    bool onlyIfMissing = false;
    bool onlyIfPresent = false;
    bool repliesWithOld = false;
    bool keepsExpiry = false;
    std::optional<UnixTime> expiry;
};

std::expected<SetOptions, std::string_view> parseSetOptions(Words words) {
    SetOptions options;
    const ExpiryUnit* unit = nullptr;
    std::string_view amountText;
    Pacer pacer;
    for (std::size_t i = 0; i < words.size(); ++i) {
        pacer.step();
        if (is(words[i], "nx")) {
            options.onlyIfMissing = true;
        } else if (is(words[i], "xx")) {
            options.onlyIfPresent = true;
        } else if (is(words[i], "get")) {
            options.repliesWithOld = true;
        } else if (is(words[i], "keepttl")) {
            options.keepsExpiry = true;
        } else {
            const ExpiryUnit* named = findExpiryUnit(words[i]);
            const bool conflicts = unit != nullptr && unit != named;
            if (named == nullptr || conflicts || i + 1 == words.size()) return std::unexpected{syntaxError};
            unit = named;
            ++i;
            amountText = words[i];
        }
    }
    if (options.onlyIfMissing && options.onlyIfPresent) return std::unexpected{syntaxError};
    if (unit == nullptr) return options;
    if (options.keepsExpiry) return std::unexpected{syntaxError};

    const std::optional<std::int64_t> amount = parseInteger(amountText);
    if (!amount) return std::unexpected{notAnInteger};
    options.expiry = toUnixTime(*amount, *unit);
    if (*amount <= 0 || !options.expiry) return std::unexpected{"ERR invalid expire time in 'set' command"};
    return options;
}

struct ExpireConditions {
    bool ifNone = false;
    bool ifAny = false;
    bool ifLater = false;
    bool ifEarlier = false;

    /// No expiry counts as later than any.
    [[nodiscard]] bool allow(std::optional<UnixTime> before, UnixTime after) const {
        if (!before) return !ifAny && !ifLater;
        return !ifNone && (!ifLater || after > *before) && (!ifEarlier || after < *before);
    }
};

std::expected<ExpireConditions, std::string> parseExpireConditions(Words words) {
    ExpireConditions conditions;
    Pacer pacer;
    for (const std::string_view word : words) {
        pacer.step();
        if (is(word, "nx")) {
            conditions.ifNone = true;
        } else if (is(word, "xx")) {
            conditions.ifAny = true;
        } else if (is(word, "gt")) {
            conditions.ifLater = true;
        } else if (is(word, "lt")) {
            conditions.ifEarlier = true;
        } else {
            const std::string_view quoted = excerpt(word);
            const std::string_view trimmed = quoted.substr(0, quoted.find_last_not_of("\r\n") + 1);
            return std::unexpected{"ERR Unsupported option " + std::string{trimmed}};
        }
    }
    if (conditions.ifNone && (conditions.ifAny || conditions.ifLater || conditions.ifEarlier))
        return std::unexpected{"ERR NX and XX, GT or LT options at the same time are not compatible"};
    if (conditions.ifLater && conditions.ifEarlier)
        return std::unexpected{"ERR GT and LT options at the same time are not compatible"};
    return conditions;
}

void replyWithValue(Reply reply, const Item* item) {
    if (item != nullptr) {
        reply.bulk(item->value());
    } else {
        reply.null();
    }
}

std::optional<std::int64_t> amountOf(const Call& call) {
    return call.arguments.empty() ? 1 : parseInteger(call.arguments[0]);
}

void add(const Call& call, std::int64_t amount) {
    Item* item = call.store.find(call.key);
    const std::optional<std::int64_t> before = item != nullptr ? parseInteger(item->value().bytes) : 0;
    if (!before) {
        call.reply.error(notAnInteger);
        return;
    }
    std::int64_t after = 0;
    const bool overflows = __builtin_add_overflow(*before, amount, &after);
    if (overflows) {
        call.reply.error("ERR increment or decrement would overflow");
        return;
    }
    const std::string text = std::to_string(after);
    call.store.put(call.key, item, Value::of(text));
    call.reply.integer(after);
}

} // namespace

void get(const Call& call) { replyWithValue(call.reply, call.store.find(call.key)); }

void set(const Call& call) {
    const auto options = parseSetOptions(call.arguments.subspan(1));
    if (!options) {
        call.reply.error(options.error());
        return;
    }
    const Value value = Value::of(call.arguments[0]);

    Item* found = call.store.find(call.key);
    const bool refused = found != nullptr ? options->onlyIfMissing : options->onlyIfPresent;
    if (options->repliesWithOld) {
        replyWithValue(call.reply, found);
    } else if (refused) {
        call.reply.null();
    } else {
        call.reply.ok();
    }
    if (refused) return;
    Item& item = call.store.put(call.key, found, value);
    if (!options->keepsExpiry) call.store.setExpiry(item, options->expiry);
}

void increment(const Call& call) {
    const std::optional<std::int64_t> amount = amountOf(call);
    if (!amount) {
        call.reply.error(notAnInteger);
        return;
    }
    add(call, *amount);
}

void decrement(const Call& call) {
    const std::optional<std::int64_t> amount = amountOf(call);
    if (!amount) {
        call.reply.error(notAnInteger);
        return;
    }
    if (*amount == INT64_MIN) {
        call.reply.error("ERR decrement would overflow");
        return;
    }
    add(call, -*amount);
}

void expire(const Call& call) {
    const auto conditions = parseExpireConditions(call.arguments.subspan(1));
    if (!conditions) {
        call.reply.error(conditions.error());
        return;
    }
    const std::optional<std::int64_t> seconds = parseInteger(call.arguments[0]);
    if (!seconds) {
        call.reply.error(notAnInteger);
        return;
    }
    const std::optional<UnixTime> when = toUnixTime(*seconds, secondsFromNow);
    if (!when) {
        call.reply.error("ERR invalid expire time in 'expire' command");
        return;
    }

    Item* item = call.store.find(call.key);
    if (item == nullptr || !conditions->allow(item->expiry(), *when)) {
        call.reply.integer(0);
        return;
    }
    if (*seconds > 0) {
        call.store.setExpiry(*item, when);
    } else {
        call.store.erase(*item);
    }
    call.reply.integer(1);
}

void timeToLive(const Call& call) {
    using namespace std::chrono_literals;
    const Item* item = call.store.find(call.key);
    if (item == nullptr) {
        call.reply.integer(-2);
        return;
    }
    if (!item->expiry()) {
        call.reply.integer(-1);
        return;
    }
    const std::chrono::milliseconds left = std::max(*item->expiry() - unixNow(), 0ms);
    call.reply.integer((left + 500ms) / 1s);
}

void setWithoutReply(const Call& call) {
    const Value value = Value::of(call.arguments[0]);
    Item& item = call.store.put(call.key, call.store.find(call.key), value);
    call.store.setExpiry(item, std::nullopt);
}

void erase(const Call& call) {
    Item* item = call.store.find(call.key);
    if (item == nullptr) return;
    call.store.erase(*item);
    call.count = 1;
}

void exists(const Call& call) { call.count = call.store.find(call.key) != nullptr ? 1 : 0; }

void countAll(const Call& call) { call.count = static_cast<std::int64_t>(call.store.items().size()); }

void eraseAll(const Call& call) { call.store.clear(); }

} // namespace kv::operations
