// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>

#include "core/kernel/net/fabric_tap.hpp"
#include "sim/support/output_file.hpp"

namespace verbsim::sim {

extern const OutputKind capture_file;

/// Collects the fabric's frames for as long as it exists, as a pcap file with times in nanoseconds.
class Capture final : kernel::fabric::Tap {
public:
    Capture();
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;
    ~Capture() override;

    /// Returns a sentence that says what was written. Throws InputError.
    [[nodiscard]] std::string save(const std::filesystem::path& path) const;

private:
    void on_frame(std::uint64_t time_ns, std::span<const std::byte> frame) override;

    std::string file_;
    std::uint64_t kept_ = 0;
    std::uint64_t left_out_ = 0;
};

}  // namespace verbsim::sim
