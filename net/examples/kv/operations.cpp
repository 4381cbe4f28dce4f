#include "operations.hpp"

namespace kv::operations {
namespace {

std::int64_t fail(Reply reply, std::string_view message) { return reply.error(message), 0; }

/// Empty if that is beyond what 64 bits hold.
std::optional<std::int64_t> fromNow(std::int64_t amount, std::int64_t millisecondsEach) {
    std::int64_t when = 0;
    if (__builtin_mul_overflow(amount, millisecondsEach, &when) ||
        __builtin_add_overflow(when, unixMilliseconds(), &when))
        return std::nullopt;
    return when;
}

void assign(Store& store, Store::Item* found, Words words, std::optional<std::int64_t> expiry) {
    Store::Item& item = found != nullptr ? *found : store.add(words[0]);
    item.value = words[1];
    if (item.value.capacity() > 2 * words[1].size() + 64) item.value.shrink_to_fit();
    store.setExpiry(item, expiry);
}

std::int64_t add(Store& store, Words words, Reply reply, int sign) {
    const std::optional<std::int64_t> amount = words.size() > 1 ? parseInteger(words[1]) : 1;
    if (amount == INT64_MIN && sign < 0) return fail(reply, "ERR decrement would overflow");
    Store::Item* item = store.find(words[0]);
    std::optional<std::int64_t> value = item != nullptr ? parseInteger(item->value) : 0;
    if (!amount || !value) return fail(reply, notAnInteger);
    if (__builtin_add_overflow(*value, *amount * sign, &*value))
        return fail(reply, "ERR increment or decrement would overflow");
    (item != nullptr ? *item : store.add(words[0])).value = std::to_string(*value);
    return reply.integer(*value), 0;
}

} // namespace

std::int64_t get(Store& store, Words words, Reply reply) {
    const Store::Item* item = store.find(words[0]);
    return item != nullptr ? reply.bulk(item->value) : reply.null(), 0;
}

std::int64_t set(Store& store, Words words, Reply reply) {
    std::optional<bool> mustExist;
    std::int64_t unit = 0;
    std::string_view lifetime;
    for (std::size_t i = 2; i < words.size(); ++i) {
        const std::int64_t named = (is(words[i], "ex") ? 1000 : 0) + (is(words[i], "px") ? 1 : 0);
        if ((is(words[i], "nx") && mustExist != true) || (is(words[i], "xx") && mustExist != false)) {
            mustExist = is(words[i], "xx");
        } else if (named != 0 && (unit == 0 || unit == named) && i + 1 < words.size()) {
            unit = named;
            lifetime = words[++i];
        } else {
            return fail(reply, syntaxError);
        }
    }
    std::optional<std::int64_t> expiry;
    if (unit != 0) {
        const std::optional<std::int64_t> amount = parseInteger(lifetime);
        if (!amount) return fail(reply, notAnInteger);
        expiry = fromNow(*amount, unit);
        if (*amount <= 0 || !expiry) return fail(reply, "ERR invalid expire time in 'set' command");
    }
    Store::Item* found = store.find(words[0]);
    if (mustExist && *mustExist != (found != nullptr)) return reply.null(), 0;
    assign(store, found, words, expiry);
    return reply.status("OK"), 0;
}

std::int64_t setQuietly(Store& store, Words words, Reply) { return assign(store, store.find(words[0]), words, {}), 0; }
std::int64_t increment(Store& store, Words words, Reply reply) { return add(store, words, reply, 1); }
std::int64_t decrement(Store& store, Words words, Reply reply) { return add(store, words, reply, -1); }

std::int64_t expire(Store& store, Words words, Reply reply) {
    const Words flags = words.subspan(2);
    const auto has = [&](std::string_view flag) {
        return std::ranges::any_of(flags, [&](std::string_view word) { return is(word, flag); });
    };
    for (const std::string_view flag : flags) {
        if (!is(flag, "nx") && !is(flag, "xx") && !is(flag, "gt") && !is(flag, "lt"))
            return fail(reply, "ERR Unsupported option " + std::string{flag.substr(0, flag.find('\0'))});
    }
    if (has("nx") && (has("xx") || has("gt") || has("lt")))
        return fail(reply, "ERR NX and XX, GT or LT options at the same time are not compatible");
    if (has("gt") && has("lt")) return fail(reply, "ERR GT and LT options at the same time are not compatible");
    const std::optional<std::int64_t> seconds = parseInteger(words[1]);
    if (!seconds) return fail(reply, notAnInteger);
    const std::optional<std::int64_t> when = fromNow(*seconds, 1000);
    if (!when) return fail(reply, "ERR invalid expire time in 'expire' command");

    Store::Item* item = store.find(words[0]);
    if (item == nullptr) return reply.integer(0), 0;
    const auto& expiry = item->expiry;
    const std::int64_t before = expiry ? (*expiry)->first : INT64_MAX;
    if (has(expiry ? "nx" : "xx") || (has("gt") && *when <= before) || (has("lt") && *when >= before))
        return reply.integer(0), 0;
    *seconds > 0 ? store.setExpiry(*item, when) : store.erase(*item);
    return reply.integer(1), 0;
}

std::int64_t timeToLive(Store& store, Words words, Reply reply) {
    const Store::Item* item = store.find(words[0]);
    if (item == nullptr || !item->expiry) return reply.integer(item == nullptr ? -2 : -1), 0;
    return reply.integer(((*item->expiry)->first - unixMilliseconds() + 500) / 1000), 0;
}

std::int64_t erase(Store& store, Words words, Reply) {
    Store::Item* item = store.find(words[0]);
    return item != nullptr ? store.erase(*item), 1 : 0;
}

std::int64_t exists(Store& store, Words words, Reply) { return store.find(words[0]) != nullptr ? 1 : 0; }
std::int64_t countAll(Store& store, Words, Reply) { return static_cast<std::int64_t>(store.items().size()); }
std::int64_t eraseAll(Store& store, Words, Reply) { return store.clear(), 0; }

} // namespace kv::operations
