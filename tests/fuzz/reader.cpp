// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Text for the report reader.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/support/reports.hpp"

/// The first two bytes pick a sample report and the third a place in it, where the rest replaces as many bytes as the
/// fourth says. One choice is no sample at all. So the fuzzer starts inside every kind of report, with no stored
/// corpus.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    constexpr std::size_t head = 4;
    static const auto samples = verbsim::test::all_samples();
    if (size < head) {
        return 0;
    }
    const std::size_t choice = data[0] % (samples.size() + 1);
    std::string text = choice < samples.size() ? samples[choice].text : "";
    text.replace((data[1] * 256U + data[2]) % (text.size() + 1), data[3], reinterpret_cast<const char*>(data + head),
                 size - head);
    if (const std::string fault = verbsim::test::check_reading(text); !fault.empty()) {
        std::fprintf(stderr, "reader: %s\n", fault.c_str());
        std::abort();
    }
    return 0;
}
