// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/session/gaps.hpp"

#include <algorithm>

namespace verbsim::sim {
namespace {

bool has_sentence(const std::vector<std::string>& sentences, const std::string& sentence) {
    return std::find(sentences.begin(), sentences.end(), sentence) != sentences.end();
}

}  // namespace

void Gaps::add_sentences(const Gaps& other) {
    for (const std::string& sentence : other.failures) {
        if (!has_sentence(failures, sentence)) {
            failures.push_back(sentence);
        }
    }
    if (!knows_devices) {
        without_device = other.without_device;
    } else if (other.knows_devices) {
        std::erase_if(without_device,
                      [&](const std::string& sentence) { return !has_sentence(other.without_device, sentence); });
    }
}

std::vector<std::string> Gaps::sentences() const {
    std::vector<std::string> all = failures;
    all.insert(all.end(), without_device.begin(), without_device.end());
    return all;
}

}  // namespace verbsim::sim
