// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Datagrams for the port mapper's netlink parser.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/support/iwpm_bench.hpp"

/// The first byte picks a valid message, over which the rest is laid by exclusive or, or else an empty one. So the
/// fuzzer starts next to every handler, with no stored corpus.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto samples = verbsim::test::iwpm_samples();
    if (size == 0) {
        return 0;
    }
    const std::size_t choice = data[0] % (samples.size() + 1);
    std::vector<unsigned char> datagram = choice < samples.size() ? samples[choice] : std::vector<unsigned char>();
    datagram.resize(std::max(datagram.size(), size - 1));
    for (std::size_t index = 1; index < size; ++index) {
        datagram[index - 1] ^= data[index];
    }
    if (const std::string fault = verbsim::test::feed_iwpm(datagram).fault; !fault.empty()) {
        std::fprintf(stderr, "iwpm: %s\n", fault.c_str());
        std::abort();
    }
    return 0;
}
