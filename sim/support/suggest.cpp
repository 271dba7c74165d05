// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/support/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace verbsim::sim {
namespace {

constexpr std::size_t longest_name = 256;

std::string folded(std::string_view name) {
    std::string result;
    for (const unsigned char letter : name) {
        result += letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
    }
    return result;
}

/// Insertions, deletions, substitutions and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<std::size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above = row;
    std::vector<std::size_t> two_above = row;
    for (std::size_t i = 1; i <= left.size(); ++i) {
        two_above.swap(above);
        above.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= right.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
                row[j] = std::min(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known) {
    if (typed.empty() || typed.size() > longest_name) {
        return {};
    }
    const std::string wanted = folded(typed);
    const std::size_t most_edits = std::min((wanted.size() + 2) / 3, wanted.size() - 1);
    const std::string* nearest = nullptr;
    std::size_t least = most_edits + 1;
    for (const std::string& name : known) {
        const std::string candidate = folded(name);
        std::size_t distance = edit_distance(wanted, candidate);
        if (wanted.size() >= 3 && candidate.starts_with(wanted)) {
            distance = std::min(distance, most_edits);
        }
        if (distance < least) {
            least = distance;
            nearest = &name;
        }
    }
    return nearest == nullptr ? std::string() : "; did you mean " + *nearest + "?";
}

}  // namespace verbsim::sim
