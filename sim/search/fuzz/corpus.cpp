// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/corpus.hpp"

#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"

namespace verbsim::sim {
namespace {

constexpr std::string_view workload_extension = ".workload";

}  // namespace

bool is_corpus_file(const std::filesystem::path& path) {
    return path.extension() == workload_extension;
}

std::vector<Workload> read_corpus_file(const std::filesystem::path& path, const Operations& operations) {
    constexpr std::size_t most_bytes = std::size_t{16} << 20U;
    return read_workloads(read_file(path, most_bytes), path.string(), operations);
}

std::vector<Workload> starting_corpus(const Operations& operations) {
    return CorpusFolder(data_root() / "sim/workloads/fuzz/corpus", operations).read_new();
}

CorpusFolder::CorpusFolder(std::filesystem::path folder, const Operations& operations)
    : folder_(std::move(folder)), operations_(operations) {
    std::error_code error;
    if (std::filesystem::create_directories(folder_, error); error) {
        throw InputError("cannot use {} for the corpus: {}", folder_.string(), error.message());
    }
}

std::vector<Workload> CorpusFolder::read_new() {
    std::set<std::filesystem::path> fresh;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
        if (is_corpus_file(entry.path()) && known_.insert(entry.path()).second) {
            fresh.insert(entry.path());
        }
    }
    std::vector<Workload> workloads;
    for (const std::filesystem::path& path : fresh) {
        const std::vector<Workload> read = read_corpus_file(path, operations_);
        workloads.insert(workloads.end(), read.begin(), read.end());
    }
    return workloads;
}

std::filesystem::path CorpusFolder::add(const Workload& workload) {
    const std::string text = text_of(workload, operations_);
    std::filesystem::path path = folder_ / fmt::format("{}{}", digest_of(text), workload_extension);
    if (known_.insert(path).second) {
        write_file_atomically(path, text);
    }
    return path;
}

void CorpusFolder::add(std::span<const Workload> workloads) {
    for (const Workload& workload : workloads) {
        add(workload);
    }
}

}  // namespace verbsim::sim
