// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "sim/search/options.hpp"

namespace verbsim::sim {

/// Child processes that work through a numbered list of batches. Each starts as a copy of this process, modules and
/// all, so addresses mean the same in both.
class Workers {
public:
    /// Each takes the lowest batch that is left, until `run` gives nothing: so a slow core holds up no other.
    Workers(unsigned count, const std::function<std::optional<SearchResult>(std::uint64_t)>& run);
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    /// Ends them, wherever they are.
    ~Workers();

    /// The batches' results in order; nothing after the last. After Ctrl-C, each gives what it had so far.
    std::optional<SearchResult> next();

private:
    struct Worker {
        pid_t pid;
        /// It carries each batch's number, as the batch is taken, and then its result.
        int pipe;
        /// The batch whose result comes next.
        std::optional<std::uint64_t> batch;
    };

    /// False if the worker has finished. Throws if it died.
    bool receive(const Worker& worker, void* data, std::size_t bytes);

    std::vector<Worker> workers_;
    bool told_to_stop_ = false;
};

}  // namespace verbsim::sim
