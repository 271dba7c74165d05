// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Requests for the decoders of uverbs, rdma_cm and nldev.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/support/uapi_bench.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (const std::string fault = verbsim::test::feed_uapi({data, size}).fault; !fault.empty()) {
        std::fprintf(stderr, "uapi: %s", fault.c_str());
        std::abort();
    }
    return 0;
}
