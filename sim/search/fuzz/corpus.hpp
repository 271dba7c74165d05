// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <chrono>
#include <filesystem>
#include <set>

#include "sim/search/fuzz/workload.hpp"

namespace verbsim::sim {

/// By its name.
bool is_corpus_file(const std::filesystem::path& path);
/// Throws InputError.
std::vector<Workload> read_corpus_file(const std::filesystem::path& path, const Operations& operations);

/// The workloads that come with verbsim.
std::vector<Workload> starting_corpus(const Operations& operations);

/// A folder of workloads, each in a file that is named by its contents and appears whole. So any number of runs can
/// share it, and folders merge by copying.
class CorpusFolder {
public:
    CorpusFolder(std::filesystem::path folder, const Operations& operations);

    /// Those that it has not given or been given before. Throws InputError.
    std::vector<Workload> read_new();
    /// Gives its file. Both throw InputError.
    std::filesystem::path add(const Workload& workload);
    void add(std::span<const Workload> workloads);

private:
    std::filesystem::path folder_;
    const Operations& operations_;
    std::set<std::filesystem::path> known_;
};

}  // namespace verbsim::sim
