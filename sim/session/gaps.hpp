// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

namespace verbsim::sim {

/// Why one run, or all of a search's, cannot be called clean though it found nothing. Each is a sentence or two.
struct Gaps {
    /// Limits and failed functions. One run with such a gap is enough.
    std::vector<std::string> failures;
    /// What never met a device. One run that gives it one is enough to clear it.
    std::vector<std::string> without_device;
    /// Some run went to its end undisturbed, so `without_device` says something.
    bool knows_devices = false;
    bool met_limit = false;

    void add(const Gaps& other) {
        if (!other.failures.empty() || !other.without_device.empty() || !without_device.empty()) {
            add_sentences(other);
        }
        knows_devices = knows_devices || other.knows_devices;
        met_limit = met_limit || other.met_limit;
    }

    [[nodiscard]] std::vector<std::string> sentences() const;

private:
    void add_sentences(const Gaps& other);
};

}  // namespace verbsim::sim
