// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "core/kernel/reasons.hpp"
#include "uapi/bridge/protocol.h"

namespace verbsim::sim {

/// A line for each verb that is refused and each request that fails. Its members are for any thread.
class FailureLog final : public kernel::ReasonListener {
public:
    /// `show` is given each line at once, and may be empty. `place_of` gives a site's function and line.
    FailureLog(std::function<void(const std::string&)> show, std::function<std::string(Site)> place_of)
        : show_(std::move(show)), place_of_(std::move(place_of)) {}

    /// For `bridge::Server::after_call`.
    void after_call(const std::string& path, std::uint32_t operation, const std::uint64_t* arguments, long result);
    /// The last few lines.
    std::vector<std::string> latest();

    void on_refusal(std::string rule) override;
    void on_error_number(int error, Site site) override;
    void on_created(const void* object) override;
    void on_failed_request(const void* object, std::string what, Site site) override;

private:
    /// Naming a site is slow, so that waits until the line is shown.
    struct Line {
        std::string text;
        std::vector<Site> sites;
    };

    void add(Line line);
    [[nodiscard]] std::string whole(const Line& line) const;

    const std::function<void(const std::string&)> show_;
    const std::function<std::string(Site)> place_of_;
    /// Guards the two below.
    std::mutex mutex_;
    std::deque<Line> latest_;
    std::map<const void*, std::string> makers_;
};

}  // namespace verbsim::sim
