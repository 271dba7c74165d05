// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/findings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "sim/output/places.hpp"
#include "sim/search/shrink.hpp"
#include "sim/session/schedule_store.hpp"

namespace verbsim::sim {
namespace {

/// Shrinking is for a reader, who will not get further than this.
constexpr std::size_t most_shrunk = 32;

std::optional<std::size_t> position_in(const Recording& recording, FindingKey key) {
    const auto& findings = recording.findings;
    const auto found = std::find_if(findings.begin(), findings.end(),
                                    [key](const Finding& finding) { return key_of(finding) == key; });
    return found == findings.end() ? std::nullopt : std::optional<std::size_t>(found - findings.begin());
}

/// What `key_of` tells apart, but by source line: one line can be many instructions.
std::string identity(const Finding& finding, const Recording& recording, Symbols& symbols) {
    std::multiset<std::string> parts(finding.locks.begin(), finding.locks.end());
    std::vector<Origin> origins;
    for (const Site site : finding.other_sites) {
        origins.push_back({{"", site}});
    }
    if (origins.empty()) {
        origins.push_back(finding.origin);
    }
    for (const Origin& origin : origins) {
        if (const auto frames = Places(symbols, recording.history).stack(origin); !frames.empty()) {
            parts.insert(fmt::format("{}:{}", frames.front().file, frames.front().line));
        }
    }
    std::string text = fmt::format("{} {}", name_of(finding.kind), finding.variant);
    for (const std::string& part : parts) {
        text += '\n' + part;
    }
    return text;
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

/// The hang is the one that the warning predicts: it has all the warning's locks, and waits for one of them. If the
/// warning is about an order, a task is stuck at a place where it saw that order.
bool confirms(const Finding& hang, const Finding& warning) {
    const auto& locks = warning.locks;
    const auto& sites = warning.want_sites;
    return is_hang(hang.kind) &&
           std::all_of(locks.begin(), locks.end(),
                       [&](const std::string& lock) { return contains(hang.locks, lock); }) &&
           std::any_of(locks.begin(), locks.end(),
                       [&](const std::string& lock) { return contains(hang.awaited_locks, lock); }) &&
           (sites.empty() || std::find_first_of(sites.begin(), sites.end(), hang.other_sites.begin(),
                                                hang.other_sites.end()) != sites.end());
}

}  // namespace

void refuse_nondeterminism() {
    throw InputError(
        "the module is not deterministic: the same schedule went two different ways, so nothing found in it could be "
        "replayed. Look for something that verbsim does not control, such as rdtsc or rdrand in inline assembly; "
        "jiffies, ktime_get() and get_random_u32() are safe");
}

std::vector<Reported> record_hits(Session& session, const std::vector<Hit>& hits) {
    std::vector<Reported> reported(hits.size());
    std::vector<std::shared_ptr<const Recording>> recordings;
    // Hangs and faults go first, because the run that shows one usually shows the warnings that lead up to it.
    for (const bool warnings : {false, true}) {
        for (std::size_t index = 0; index < hits.size(); ++index) {
            const Hit& hit = hits[index];
            if (hit.suppressed || is_lock_warning(hit.kind) != warnings) {
                continue;
            }
            auto shown = std::find_if(recordings.begin(), recordings.end(),
                                      [&](const auto& recording) { return position_in(*recording, hit.key); });
            if (shown == recordings.end()) {
                shown = recordings.insert(
                    shown, session.record(recordings.size() < most_shrunk ? shrink(session, hit.schedule, hit.key)
                                                                          : hit.schedule));
            }
            const std::optional<std::size_t> position = position_in(**shown, hit.key);
            if (!position) {
                refuse_nondeterminism();
            }
            reported[index] = {*shown, *position};
        }
    }
    std::erase_if(reported, [](const Reported& entry) { return entry.recording == nullptr; });
    return reported;
}

void relate(std::vector<Reported>& findings, Symbols& symbols) {
    std::map<std::string, std::size_t> positions;
    std::erase_if(findings, [&](const Reported& entry) {
        return !positions.try_emplace(identity(entry.finding(), *entry.recording, symbols), positions.size()).second;
    });
    for (std::size_t index = 0; index < findings.size(); ++index) {
        Reported& entry = findings[index];
        const Finding& finding = entry.finding();
        // Only the validator's warnings are folded under their cause; a fault is always shown whole.
        if (finding.cause && is_lock_warning(finding.kind)) {
            const Finding& cause = entry.recording->findings[static_cast<std::size_t>(*finding.cause)];
            const auto found = positions.find(identity(cause, *entry.recording, symbols));
            if (found != positions.end() && found->second < index) {
                entry.follows = findings[found->second].follows.value_or(found->second);
            }
        }
        for (std::size_t other = 0; other < findings.size() && predicts_hang(finding.kind); ++other) {
            if (confirms(findings[other].finding(), finding)) {
                entry.confirmed_by.push_back(other);
            }
        }
    }
}

void save_schedules(Verdict& verdict, const Session& session, const std::filesystem::path& folder,
                    const std::string& name) {
    ScheduleFolder schedules(folder, session, verdict.saved_schedules);
    std::map<const Recording*, std::string> files;
    try {
        for (Reported& entry : verdict.findings) {
            if (!files.contains(entry.recording.get())) {
                files[entry.recording.get()] =
                    schedules.save(name.empty() ? session.targets().back().name : name, *entry.recording);
            }
            entry.replay = files[entry.recording.get()];
        }
    } catch (const InputError& error) {
        verdict.error = fmt::format("{}; choose another folder for schedules with --out", error.what());
    }
}

}  // namespace verbsim::sim
