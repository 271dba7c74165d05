// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/wire.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstring>

#include "core/base/random.hpp"
#include "core/kernel/net/fabric.hpp"
#include "core/kernel/net/interfaces.hpp"
#include "sim/output/pcap.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using namespace drivers::wire;
using kernel::Frame;
using kernel::FramePtr;

struct Sample {
    const char* name;
    std::size_t payload_bytes;
    const char* hex;
};

/// Captured between two rxe devices of Linux 6.12.
constexpr std::array from_rxe{
    Sample{
        "SEND_ONLY", 5,
        "6a32832c5dfb6e537aa8970f08004500003451d64000401164dfc0000201c0000202c12112b7002000000430ffff0000001180f438a4"
        "7b7b7b7b7b0000001c785d31"},
    Sample{
        "SEND_ONLY", 6,
        "6a32832c5dfb6e537aa8970f86dd6000000000201140fe800000000000006c537afffea8970ffe80000000000000683283fffe2c5dfb"
        "c14412b7002000000420ffff0000001280c8140d7b7b7b7b7b7b0000e4756bbd"},
    Sample{
        "SEND_ONLY", 7,
        "6a32832c5dfb6e537aa8970f08004500003c57c1400040115eecc0000201c0000202d07812b7002800006410ffff000000130000e75d"
        "11111111000000137b7b7b7b7b7b7b00985b987b"},
    Sample{
        "ACKNOWLEDGE", 0,
        "6a32832c5dfb6e537aa8970f08004500003051d44000401164e5c0000201c0000202c12112b7001c00001100ffff0000001100c23b7c"
        "1f000001a78f61d5"},
    Sample{
        "RDMA_WRITE_ONLY", 10,
        "6e537aa8970f6a32832c5dfb080045000048b62d400040110074c0000202c0000201c21112b7003400000a20ffff000000178057f2ba"
        "000055e61dcc8000000008270000000a49505c912c641cc23c2b0000acafca91"},
    Sample{
        "RDMA_READ_REQUEST", 0,
        "6e537aa8970f6a32832c5dfb08004500003cb585400040110128c0000202c0000201c1e412b7002800000c00ffff000000168021e656"
        "000055a3e84c6000000007be00000009d0b85b6c"},
    Sample{
        "RDMA_READ_RESPONSE_ONLY", 9,
        "6a32832c5dfb6e537aa8970f08004500003c5fd34000401156dac0000201c0000202c1e412b7002800001030ffff000000160021e656"
        "1f000001329bdf422f468c8f470000009d2b53b6"},
    Sample{
        "COMPARE_SWAP", 0,
        "6e537aa8970f6a32832c5dfb080045000048b2dd4000401103c4c0000202c0000201c1b912b7003400001300ffff0000001580baddd0"
        "000055d3dd1b40000000063f00000000000000000000000000000000daab27bb"},
    Sample{
        "ATOMIC_ACKNOWLEDGE", 0,
        "6a32832c5dfb6e537aa8970f0800450000385cf64000401159bbc0000201c0000202c1b912b7002400001200ffff0000001500baddd0"
        "1f0000010c8a4ff40b8f1b4e65f6b9f3"},
};

FramePtr from_hex(const std::string& hex) {
    FramePtr frame = Frame::create(hex.size() / 2);
    for (std::size_t index = 0; index < hex.size() / 2; ++index) {
        frame->bytes()[index] = static_cast<std::byte>(std::stoul(hex.substr(2 * index, 2), nullptr, 16));
    }
    return frame;
}

std::string to_hex(std::span<const std::byte> bytes) {
    std::string hex;
    for (const std::byte byte : bytes) {
        hex += fmt::format("{:02x}", static_cast<unsigned>(byte));
    }
    return hex;
}

std::vector<const Opcode*> all_opcodes() {
    std::vector<const Opcode*> opcodes;
    for (unsigned value = 0; value <= UINT8_MAX; ++value) {
        if (const Opcode* opcode = find_opcode(static_cast<std::uint8_t>(value))) {
            opcodes.push_back(opcode);
        }
    }
    return opcodes;
}

/// Each field that the opcode has is set, and no two alike.
Packet example(const Opcode& opcode, bool ipv6) {
    const auto address = [&](std::uint8_t host) {
        return ipv6 ? kernel::IpAddress{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, host}
                    : kernel::IpAddress{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 192, 0, 2, host};
    };
    Packet packet{.route = {.destination_mac = {2, 0, 0, 0, 0, 2},
                            .source_mac = {2, 0, 0, 0, 0, 1},
                            .source = address(1),
                            .destination = address(2),
                            .traffic_class = 0x68,
                            .hop_limit = 63,
                            .flow_label = ipv6 ? 0xabcdeU : 0,
                            .identification = static_cast<std::uint16_t>(ipv6 ? 0 : 77),
                            .source_port = 0xc123,
                            .destination_port = roce_udp_port},
                  .opcode = &opcode,
                  .solicited = true,
                  .migrated = ipv6,
                  .ack_request = true,
                  .pkey = 0x8001,
                  .destination_qpn = 0x123456,
                  .psn = 0xfedcba};
    const auto set = [](auto& field, bool present, std::uint64_t value) {
        field = static_cast<std::remove_reference_t<decltype(field)>>(present ? value : 0);
    };
    set(packet.qkey, opcode.has_deth, 0x11223344);
    set(packet.source_qpn, opcode.has_deth, 0x654321);
    set(packet.placement, opcode.has_feth, 2);
    set(packet.selectivity, opcode.has_feth, 1);
    set(packet.address, opcode.has_reth || opcode.has_atomic_eth, 0x0102030405060708);
    set(packet.rkey, opcode.has_reth || opcode.has_atomic_eth, 0xa1a2a3a4);
    set(packet.length, opcode.has_reth, 5001);
    set(packet.swap_or_add, opcode.has_atomic_eth, 1111111111111);
    set(packet.compare, opcode.has_atomic_eth, 2222222222222);
    set(packet.syndrome, opcode.has_aeth, syndrome::ack_without_credits);
    set(packet.msn, opcode.has_aeth, 987654);
    set(packet.original, opcode.has_atomic_ack_eth, 3333333333333);
    set(packet.immediate, opcode.has_immediate, __builtin_bswap32(0xb1b2b3b4));
    set(packet.invalidate_rkey, opcode.has_invalidate, 0xc1c2c3c4);
    return packet;
}

FramePtr filled_frame(const Packet& packet, std::size_t payload_bytes) {
    Encoded encoded = encode(packet, payload_bytes);
    std::fill(encoded.payload.begin(), encoded.payload.end(), std::byte{0x7b});
    return std::move(encoded.frame);
}

TEST(Wire, FramesOfTheRealRxeDecodeAndEncodeToTheSameBytes) {
    run_in_machine([] {
        for (const Sample& sample : from_rxe) {
            const FramePtr frame = from_hex(sample.hex);
            const std::optional<Decoded> decoded = decode(*frame);
            ASSERT_TRUE(decoded) << sample.hex;
            EXPECT_STREQ(decoded->packet.opcode->name, sample.name);
            ASSERT_EQ(decoded->payload.size(), sample.payload_bytes);
            const Encoded again = encode(decoded->packet, sample.payload_bytes);
            std::copy(decoded->payload.begin(), decoded->payload.end(), again.payload.begin());
            again.frame->finish();
            EXPECT_EQ(to_hex(again.frame->bytes()), sample.hex);
        }
    });
}

TEST(Wire, EveryOpcodeSurvivesTheRoundTrip) {
    EXPECT_EQ(all_opcodes().size(), 25 + 12 + 2);
    run_in_machine([] {
        for (const Opcode* opcode : all_opcodes()) {
            for (const std::size_t bytes : {0, 1, 2, 3, 4, 4096}) {
                const Packet packet = example(*opcode, bytes % 2 == 0);
                const FramePtr frame = filled_frame(packet, bytes);
                frame->finish();
                const std::optional<Decoded> decoded = decode(*frame);
                ASSERT_EQ(decoded.has_value(), opcode->has_payload || bytes == 0) << opcode->name;
                EXPECT_TRUE(!decoded || (decoded->packet == packet && decoded->payload.size() == bytes))
                    << opcode->name;
            }
        }
    });
}

TEST(Wire, AnOpcodeIsFoundByWhatItDoes) {
    for (const Opcode* opcode : all_opcodes()) {
        const Extra extra = opcode->has_immediate    ? Extra::immediate
                            : opcode->has_invalidate ? Extra::invalidate
                                                     : Extra::none;
        EXPECT_EQ(find_opcode(opcode->service, opcode->operation, opcode->first, opcode->last, extra), opcode);
    }
    EXPECT_EQ(find_opcode(Service::uc, Operation::write, true, false, Extra::immediate)->value, 0x26);
    EXPECT_EQ(find_opcode(Service::ud, Operation::write), nullptr);
    EXPECT_EQ(find_opcode(Service::ud, Operation::send, true, false), nullptr);
    EXPECT_EQ(find_opcode(Service::uc, Operation::send, true, true, Extra::invalidate), nullptr);
    EXPECT_EQ(find_opcode(Service::uc, Operation::read_request), nullptr);
}

TEST(Wire, FlushPutsItsOwnHeaderBeforeTheRange) {
    run_in_machine([] {
        const FramePtr frame = filled_frame(example(*find_opcode(Service::rc, Operation::flush), false), 0);
        EXPECT_EQ(to_hex(frame->bytes().last(24).first(20)), "000000120102030405060708a1a2a3a400001389");
    });
}

TEST(Wire, TheIcrcCoversAllButWhatARouterMayChange) {
    run_in_machine([] {
        const auto tolerated = [](const char* hex) {
            std::vector<std::size_t> offsets;
            const FramePtr frame = from_hex(hex);
            for (std::size_t offset = kernel::ethernet_header_bytes; offset < frame->bytes().size(); ++offset) {
                frame->bytes()[offset] ^= std::byte{1};
                if (decode(*frame)) {
                    offsets.push_back(offset - kernel::ethernet_header_bytes);
                }
                frame->bytes()[offset] ^= std::byte{1};
            }
            return offsets;
        };
        EXPECT_EQ(tolerated(from_rxe[0].hex), (std::vector<std::size_t>{1, 8, 10, 11, 26, 27, 32}));
        EXPECT_EQ(tolerated(from_rxe[1].hex), (std::vector<std::size_t>{0, 1, 2, 3, 7, 46, 47, 52}));
    });
}

TEST(Wire, ShortFramesAreRefusedAndPaddedOnesAccepted) {
    run_in_machine([] {
        for (const Sample& sample : from_rxe) {
            const std::string hex = sample.hex;
            for (std::size_t digits = 0; digits < hex.size(); digits += 2) {
                EXPECT_FALSE(decode(*from_hex(hex.substr(0, digits))));
            }
            EXPECT_TRUE(decode(*from_hex(hex + "0000")));
        }
    });
}

TEST(Wire, ADamagedFrameNeverYieldsBytesFromOutsideItself) {
    run_in_machine([] {
        Random random(1);
        const std::vector<const Opcode*> opcodes = all_opcodes();
        int accepted = 0;
        for (int round = 0; round < 20'000; ++round) {
            // Its ICRC is deferred, so that only the structure is checked.
            const FramePtr frame =
                filled_frame(example(*opcodes[random.below(opcodes.size())], round % 2 == 0), random.below(8));
            const std::span<std::byte> bytes = frame->bytes();
            bytes[random.below(bytes.size())] = static_cast<std::byte>(random.next());
            if (const std::optional<Decoded> decoded = decode(*frame)) {
                ++accepted;
                ASSERT_LT(decoded->payload.size(), bytes.size());
                ASSERT_LE(decoded->payload.data() + decoded->payload.size() + 4, bytes.data() + bytes.size());
            }
        }
        EXPECT_GT(accepted, 1000);
    });
}

TEST(Wire, SequenceNumbersWrap) {
    EXPECT_EQ(psn_add(psn_mask, 3), 2);
    EXPECT_EQ(psn_distance(psn_mask, 2), 3);
    EXPECT_EQ(psn_distance(2, psn_mask), -3);
}

/// What tshark shows for `example`, in the order of `dissected_fields`.
std::string as_dissected(const Opcode& opcode, bool ipv6) {
    const auto when = [](bool present, const char* text) { return present ? text : ""; };
    return sim::join(
        {when(!ipv6, "1"), when(ipv6, "0x0abcde"), std::to_string(opcode.value), "1", "0x123456", "16702650",
         when(opcode.has_deth, "0x0000000011223344"), when(opcode.has_deth, "0x00654321"),
         when(opcode.has_reth || opcode.has_atomic_eth, "0x0102030405060708"), when(opcode.has_reth, "5001"),
         when(opcode.has_atomic_eth, "1111111111111"), when(opcode.has_atomic_eth, "2222222222222"),
         when(opcode.has_aeth, "987654"), when(opcode.has_atomic_ack_eth, "3333333333333"),
         when(opcode.has_immediate, "b1b2b3b4"), when(opcode.has_invalidate, "c1c2c3c4"), ""},
        "\t");
}

constexpr std::array dissected_fields{"ip.checksum.status",
                                      "ipv6.flow",
                                      "infiniband.bth.opcode",
                                      "infiniband.bth.se",
                                      "infiniband.bth.destqp",
                                      "infiniband.bth.psn",
                                      "infiniband.deth.q_key",
                                      "infiniband.deth.srcqp",
                                      "infiniband.reth.va",
                                      "infiniband.reth.dmalen",
                                      "infiniband.atomiceth.swapdt",
                                      "infiniband.atomiceth.cmpdt",
                                      "infiniband.aeth.msn",
                                      "infiniband.atomicacketh.origremdt",
                                      "infiniband.immdt",
                                      "infiniband.ieth",
                                      "_ws.malformed"};

TEST(Wire, WiresharkDecodesACaptureOfEveryOpcodeThatItKnows) {
    if (run_program({"sh", "-c", "command -v tshark"}).status != 0) {
        GTEST_SKIP() << "tshark is not installed";
    }
    sim::Capture capture;  // NOLINT(misc-const-correctness): the fabric writes to it.
    std::string expected;
    run_in_machine([&] {
        kernel::Interface device{};
        device.state = 1UL << __LINK_STATE_START;
        for (const Opcode* opcode : all_opcodes()) {
            if (opcode->operation == Operation::flush || opcode->operation == Operation::atomic_write) {
                continue;
            }
            for (const bool ipv6 : {false, true}) {
                kernel::fabric::transmit(device, filled_frame(example(*opcode, ipv6), opcode->has_payload ? 61 : 0),
                                         {});
                expected += as_dissected(*opcode, ipv6) + "\n";
            }
        }
    });
    const TemporaryFolder folder;
    const std::string file = folder.path() / "all.pcap";
    EXPECT_EQ(capture.save(file), "Wrote 74 frames to " + file + ".");
    std::vector<std::string> command{"tshark", "-n",     "-r", file,          "-o", "ip.check_checksum:TRUE",
                                     "-T",     "fields", "-E", "occurrence=l"};
    for (const char* field : dissected_fields) {
        command.insert(command.end(), {"-e", field});
    }
    const Outcome outcome = run_program(command);
    EXPECT_EQ(outcome.out, expected) << outcome.err;
}

}  // namespace
}  // namespace verbsim::test
