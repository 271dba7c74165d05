// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/output/moments.hpp"
#include "sim/output/timeline.hpp"
#include "sim/support/escape.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

/// Slices of one track must nest, and locks need not, so a task has as many tracks as it has spans at once.
class TraceWriter {
public:
    TraceWriter(const Recording& recording, Symbols& symbols)
        : recording_(recording), places_(symbols, recording.history) {}

    std::string write() && {
        for (const Timeline::Span& span : timeline_of(recording_.history, recording_.steps).spans) {
            constexpr std::array categories{"run", "hold", "lock wait", "wait"};
            events_.push_back(fmt::format(
                R"({{"ph": "X", "name": {}, "cat": "{}", "pid": {}, "tid": {}, "ts": {}, "dur": {}, "args": {{"at": {}, "ends": {}}}}})",
                json_string(span.label()), categories[static_cast<std::size_t>(span.type)], span.origin.task,
                track_for(span), span.origin.step, span.end - span.origin.step, place_of(span.origin), !span.open));
        }
        for (const Finding& finding : recording_.findings) {
            events_.push_back(fmt::format(
                R"({{"ph": "i", "s": "g", "name": "{}", "cat": "finding", "ts": {}, "args": {{"summary": {}, "at": {}}}}})",
                name_of(finding.kind), last_step_of(finding, recording_), json_string(finding.summary),
                place_of(finding.origin)));
        }
        return "{\"traceEvents\": [\n" + join(events_, ",\n") + "\n]}\n";
    }

private:
    struct Track {
        std::uint32_t id;
        bool for_runs;
        std::uint64_t busy_until;
    };

    std::string place_of(const Origin& origin) const {
        const std::vector<Frame> frames = places_.stack(origin);
        return json_string(
            frames.empty() ? "" : fmt::format("{} {}:{}", frames[0].function, frames[0].file, frames[0].line));
    }

    void add_name(const char* kind, std::uint32_t task, std::uint32_t track, const std::string& name) {
        events_.push_back(fmt::format(R"({{"ph": "M", "name": "{}", "pid": {}, "tid": {}, "args": {{"name": {}}}}})",
                                      kind, task, track, json_string(name)));
    }

    std::uint32_t track_for(const Timeline::Span& span) {
        const bool is_run = span.type == Timeline::Span::Type::run;
        std::vector<Track>& tracks = tracks_by_task_[span.origin.task];
        auto track = std::find_if(tracks.begin(), tracks.end(), [&](const Track& one) {
            return one.for_runs == is_run && one.busy_until <= span.origin.step;
        });
        if (track == tracks.end()) {
            track = tracks.insert(track, {++last_track_, is_run, 0});
            if (tracks.size() == 1) {
                add_name("process_name", span.origin.task, track->id, places_.task(span.origin));
            }
            add_name("thread_name", span.origin.task, track->id, is_run ? "steps" : "locks and waits");
        }
        track->busy_until = span.end;
        return track->id;
    }

    const Recording& recording_;
    Places places_;
    std::vector<std::string> events_;
    std::map<std::uint32_t, std::vector<Track>> tracks_by_task_;
    /// Clear of the tasks' numbers, since Perfetto takes a thread with its process's number for the process itself.
    std::uint32_t last_track_ = 1'000'000'000;
};

}  // namespace

const OutputKind trace_file{
    "a trace that verbsim wrote", [](std::string_view head) {
        return head.starts_with("{\"traceEvents\": [\n{\"ph\": \"M\", \"name\": \"process_name\"") ||
               head == "{\"traceEvents\": [\n\n]}\n";
    }};

std::string perfetto_trace(const Recording& recording, Symbols& symbols) {
    return TraceWriter(recording, symbols).write();
}

}  // namespace verbsim::sim
