// The Trace Event format. A trace can have millions of events, so each is formatted as it is written, and no tree of
// them all is built.

#include <pinwheel/shard/trace.hpp>

#include "observe/json_text.hpp"
#include "trace/timeline.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <iterator>
#include <map>

namespace pinwheel {
namespace detail {
namespace {

/// The format's unit, with the nanoseconds kept.
std::string inMicroseconds(Duration time) {
    return fmt::format(FMT_COMPILE("{}.{:03}"), time.count() / 1000, time.count() % 1000);
}

class TraceWriter {
public:
    explicit TraceWriter(const Trace::Writer& write) noexcept : write_{write} {}

    /// The counts come first, so that a reader can have them without the rest.
    void begin(const Trace& trace) {
        text_ = fmt::format(R"({{"otherData":{{"events":{},"dropped":{}}},"displayTimeUnit":"ns","traceEvents":[)",
                            trace.eventCount(), trace.droppedCount());
        text_ += "\n"
                 R"({"ph":"M","pid":1,"tid":0,"name":"process_name","args":{"name":"Pinwheel"}})";
    }

    [[nodiscard]] Result<void> addTrack(unsigned number, const ShardRecording& shard) {
        const std::string place = shard.cpu ? fmt::format(" (cpu {})", *shard.cpu) : "";
        PINWHEEL_TRY(add('M', number, R"("name":"thread_name","args":{{"name":"shard {}{}"}})", number, place));
        PINWHEEL_TRY(add('M', number, R"("name":"thread_sort_index","args":{{"sort_index":{}}})", number));
        for (const TraceSpan& span : spansOf(shard)) PINWHEEL_TRY(addSpan(number, span));
        if (shard.droppedCount == 0) return {};
        return add('i', number, R"("ts":{},"s":"t","name":"the trace is full","args":{{"dropped":{}}})",
                   inMicroseconds(endOfTrack(shard)), shard.droppedCount);
    }

    [[nodiscard]] Result<void> addArrow(const TraceArrow& arrow) {
        ++arrows_;
        const std::string_view name = arrow.isReply ? "reply" : "call";
        PINWHEEL_TRY(add('s', arrow.from.shard, R"("ts":{},"cat":"call","name":"{}","id":{})",
                         inMicroseconds(arrow.from.time), name, arrows_));
        return add('f', arrow.to.shard, R"("ts":{},"cat":"call","name":"{}","id":{},"bp":"e")",
                   inMicroseconds(arrow.to.time), name, arrows_);
    }

    [[nodiscard]] Result<void> finish() { return write_(text_ + "\n]}\n"); }

private:
    static constexpr std::size_t pieceBytes = std::size_t{64} << 10U;

    [[nodiscard]] Result<void> addSpan(unsigned shard, const TraceSpan& span) {
        // A viewer reads times as floating point, and drops a span that then overlaps the next by a nanosecond.
        const Duration length = span.end - span.start - Duration{1};
        return add('X', shard, R"("ts":{},"dur":{},"cat":"{}","name":{})", inMicroseconds(span.start),
                   inMicroseconds(length), span.phase == Phase::Busy ? "busy" : "idle", quotedNameOf(span));
    }

    [[nodiscard]] std::string_view quotedNameOf(const TraceSpan& span) {
        if (span.phase == Phase::Spin) return R"("spin")";
        if (span.phase == Phase::Sleep) return R"("sleep")";
        std::string& name = quotedNames_[span.activity];
        if (name.empty()) name = quotedAsJson(nameOf(span.activity));
        return name;
    }

    /// Viewers take thread 0 for the kernel's idle task, so a shard's thread has the number after the shard's.
    template <typename... Values>
    [[nodiscard]] Result<void> add(char type, unsigned shard, fmt::format_string<Values...> fields,
                                   Values&&... values) {
        fmt::format_to(std::back_inserter(text_), ",\n{{\"ph\":\"{}\",\"pid\":1,\"tid\":{},", type, shard + 1);
        fmt::format_to(std::back_inserter(text_), fields, std::forward<Values>(values)...);
        text_ += '}';
        if (text_.size() < pieceBytes) return {};
        PINWHEEL_TRY(write_(text_));
        text_.clear();
        return {};
    }

    const Trace::Writer& write_;
    std::string text_; ///< Not yet written.
    std::map<ActivityId, std::string> quotedNames_;
    std::uint64_t arrows_ = 0;
};

} // namespace
} // namespace detail

Result<void> Trace::writeJson(const Writer& write) const {
    detail::TraceWriter writer{write};
    writer.begin(*this);
    for (unsigned number = 0; number < recording_->shards.size(); ++number)
        PINWHEEL_TRY(writer.addTrack(number, recording_->shards[number]));
    for (const detail::TraceArrow& arrow : arrowsOf(*recording_)) PINWHEEL_TRY(writer.addArrow(arrow));
    return writer.finish();
}

std::string Trace::toJson() const {
    std::string json;
    const auto append = [&](std::string_view piece) -> Result<void> {
        json += piece;
        return {};
    };
    (void)writeJson(append); // appending gives no error
    return json;
}

} // namespace pinwheel
