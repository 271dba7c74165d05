// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "sim/module/cache.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/seen_files.hpp"

/// The two ways in which the cache knows that a step need not be run again. A memo is quick, and holds while nothing
/// that the step read is touched. A record is slower, and holds wherever those files have the same contents.
namespace verbsim::sim {

using SeenSet = std::unordered_set<const SeenFile*>;

class Memo {
public:
    /// `key` is of all that the step depends on, but for files, the roots' places and verbsim itself.
    Memo(const Cache& cache, SeenFiles& files, Digest key);

    [[nodiscard]] std::optional<std::string> recall() const;
    /// Does nothing if one of the files is too new for its stamp to be trusted.
    void keep(std::string_view result, const SeenSet& read) const;

private:
    const Cache& cache_;
    SeenFiles& files_;
    std::string entry_;
};

struct Record {
    /// One line.
    std::string result;
    std::vector<std::string> inputs;
    std::string messages = {};
};

/// The records of one step, which has one for each state of its inputs that it has met lately.
class Records {
public:
    Records(const Cache& cache, const Digest& key) : cache_(cache), entry_("records/" + key.hex()) {}

    /// One whose inputs have the fingerprint now that they had then.
    [[nodiscard]] std::optional<Record> find(const std::function<std::string(const Record&)>& fingerprint_of) const;
    void add(const Record& record, const std::string& fingerprint) const;

    /// To lock while the step runs.
    [[nodiscard]] const std::string& entry() const { return entry_; }

private:
    /// The latest first.
    [[nodiscard]] std::vector<std::string> fingerprints() const;

    const Cache& cache_;
    std::string entry_;
};

}  // namespace verbsim::sim
