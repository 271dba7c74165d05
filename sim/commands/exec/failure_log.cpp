// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/exec/failure_log.hpp"

#include <cstring>

#include "uapi/verb_names.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t most_lines_kept = 5;

/// What the thread's task has said during its present call.
struct CallReasons {
    std::string rule;
    std::array<std::pair<int, Site>, 16> errors{};
    std::size_t error_count = 0;
};

thread_local CallReasons call_reasons;

/// Empty for a task that acts for no process.
std::string process_name() {
    if (kernel::current_credentials() == 0) {
        return "";
    }
    const kernel::Process& process = kernel::current_process();
    return fmt::format("{}[{}]: ", process.comm.data(), process.pid);
}

/// The last two places that came up with the error, oldest first: an outer function often repeats an inner one's.
std::vector<Site> sites_of(const CallReasons& reasons, int error) {
    std::vector<Site> sites;
    for (std::size_t back = 1; back <= std::min(reasons.error_count, reasons.errors.size()) && sites.size() < 2;
         ++back) {
        const auto [number, site] = reasons.errors.at((reasons.error_count - back) % reasons.errors.size());
        if (number == error && (sites.empty() || sites.front() != site)) {
            sites.insert(sites.begin(), site);
        }
    }
    return sites;
}

}  // namespace

void FailureLog::on_refusal(std::string rule) {
    if (call_reasons.rule.empty()) {
        call_reasons.rule = std::move(rule);
    }
}

void FailureLog::on_error_number(int error, Site site) {
    call_reasons.errors.at(call_reasons.error_count++ % call_reasons.errors.size()) = {error, site};
}

void FailureLog::after_call(const std::string& path, std::uint32_t operation, const std::uint64_t* arguments,
                            long result) {
    const int error = static_cast<int>(-result);
    std::string verb;
    if (result < 0 && error != EAGAIN && error != EINTR && operation == BRIDGE_WRITE) {
        verb = uapi::name_of_failed_write(path, arguments[0], error);
    } else if (result < 0 && operation == BRIDGE_IOCTL && (arguments[0] >> 8U & 0xffU) == BRIDGE_RDMA_IOCTLS &&
               path.find("/uverbs") != std::string::npos) {
        verb = uapi::name_of_failed_ioctl(arguments[1], error);
    }
    if (!verb.empty()) {
        add({fmt::format("{}{}: {}{}{}", process_name(), verb, std::strerror(error),
                         call_reasons.rule.empty() ? "" : ": ", call_reasons.rule),
             sites_of(call_reasons, error)});
    }
    call_reasons.rule.clear();
    call_reasons.error_count = 0;
}

void FailureLog::on_created(const void* object) {
    std::string name = process_name();
    const std::lock_guard lock(mutex_);
    makers_[object] = std::move(name);
}

void FailureLog::on_failed_request(const void* object, std::string what, Site site) {
    if (site != 0) {
        add({process_name() + what, {site}});
        return;
    }
    std::unique_lock lock(mutex_);
    const std::string maker = makers_[object];
    lock.unlock();
    // A module's requests are its own business.
    if (!maker.empty()) {
        add({maker + what, {}});
    }
}

std::string FailureLog::whole(const Line& line) const {
    std::string text = line.text;
    for (const Site site : line.sites) {
        text += (site == line.sites.front() ? ": from " : ", then ") + place_of_(site);
    }
    return text;
}

void FailureLog::add(Line line) {
    if (show_) {
        show_(whole(line));
        return;
    }
    const std::lock_guard lock(mutex_);
    latest_.push_back(std::move(line));
    if (latest_.size() > most_lines_kept) {
        latest_.pop_front();
    }
}

std::vector<std::string> FailureLog::latest() {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> lines;
    for (const Line& line : latest_) {
        lines.push_back(whole(line));
    }
    return lines;
}

}  // namespace verbsim::sim
