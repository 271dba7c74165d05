// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/pcap.hpp"

#include "core/base/text.hpp"

namespace verbsim::sim {
namespace {

constexpr std::uint32_t nanosecond_magic = 0xa1b2'3c4d;
/// 2.4, as two little-endian halves.
constexpr std::uint32_t version = 0x0004'0002;
constexpr std::uint32_t longest_frame_bytes = 0x4'0000;
constexpr std::uint32_t link_type_ethernet = 1;
constexpr std::uint64_t second_ns = 1'000'000'000;
constexpr std::size_t largest_file_mebibytes = 256;

void append_words(std::string& file, std::initializer_list<std::uint32_t> words) {
    for (const std::uint32_t word : words) {
        for (const unsigned shift : {0U, 8U, 16U, 24U}) {
            file += static_cast<char>(word >> shift);
        }
    }
}

std::string capture_header() {
    std::string header;
    append_words(header, {nanosecond_magic, version, 0, 0, longest_frame_bytes, link_type_ethernet});
    return header;
}

/// tcpdump can write the same header. But its times count from 1970, and ours from the start of the run, so the
/// highest byte of the first frame's seconds is 0.
bool is_our_capture(std::string_view head) {
    const std::string header = capture_header();
    const std::size_t highest_byte = header.size() + 3;
    return head.starts_with(header) && (head.size() <= highest_byte || head[highest_byte] == 0);
}

}  // namespace

const OutputKind capture_file{"a capture that verbsim wrote", is_our_capture};

Capture::Capture() : file_(capture_header()) {
    kernel::fabric::tap = this;
}

Capture::~Capture() {
    kernel::fabric::tap = nullptr;
}

void Capture::on_frame(std::uint64_t time_ns, std::span<const std::byte> frame) {
    if (file_.size() >= largest_file_mebibytes << 20U) {
        ++left_out_;
        return;
    }
    const auto length = static_cast<std::uint32_t>(frame.size());
    append_words(file_, {static_cast<std::uint32_t>(time_ns / second_ns),
                         static_cast<std::uint32_t>(time_ns % second_ns), length, length});
    file_.append(reinterpret_cast<const char*>(frame.data()), frame.size());
    ++kept_;
}

std::string Capture::save(const std::filesystem::path& path) const {
    write_output(path, capture_file, file_);
    std::string sentence = fmt::format("Wrote {} to {}.", counted(kept_, "frame"), path.string());
    if (left_out_ != 0) {
        sentence += fmt::format(" It is full at {} MiB, and lacks the last {}.", largest_file_mebibytes,
                                counted(left_out_, "frame"));
    }
    return sentence;
}

}  // namespace verbsim::sim
