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
    /// Worker N runs the batches N, N + `count`, ... until `run` gives nothing.
    Workers(unsigned count, const std::function<std::optional<SearchResult>(std::uint64_t)>& run);
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    /// Ends them, wherever they are.
    ~Workers();

    /// The batches' results in order; nothing once a worker has ended. After Ctrl-C, each gives what it had so far.
    std::optional<SearchResult> next();

private:
    struct Worker {
        pid_t pid;
        int pipe;
    };

    bool receive(const Worker& worker, void* data, std::size_t bytes);

    std::vector<Worker> workers_;
    std::uint64_t next_batch_ = 0;
    bool told_to_stop_ = false;
};

}  // namespace verbsim::sim
