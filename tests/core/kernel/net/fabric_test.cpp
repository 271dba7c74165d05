// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/fabric.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/engine/engine.hpp"
#include "core/kernel/net/fabric_faults.hpp"
#include "core/kernel/net/interfaces.hpp"
#include "tests/support/machine.hpp"

namespace verbsim::test {
namespace {

using namespace kernel;
using Numbers = std::vector<unsigned>;

constexpr std::uint16_t service = 4000;
constexpr engine::Nanoseconds millisecond = 1'000'000;

void pause_for(engine::Nanoseconds span) {
    const engine::Nanoseconds deadline = engine::get().now() + span;
    while (engine::get().park({.what = "time to pass"}, deadline)) {
    }
}

Numbers up_to(unsigned count) {
    Numbers numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

/// An interface with a receiver, whose frames each carry a number.
struct Station {
    explicit Station(std::uint8_t host, std::uint16_t port = service) : mac{2, 0, 0, 0, 0, host} {
        device.dev_addr = mac.data();
        device.state = 1UL << __LINK_STATE_START;
        receiver = &fabric::listen(device, port, [](void* self) { ++static_cast<Station*>(self)->rings; }, this, {});
    }

    void send(const MacAddress& destination, const Numbers& numbers) const {
        FrameQueue frames;
        for (const unsigned number : numbers) {
            FramePtr frame = make_udp_frame({.destination_mac = destination, .destination_port = service}, 4);
            std::memcpy(frame->bytes().last(4).data(), &number, 4);
            frames.push(std::move(frame));
        }
        fabric::transmit(device, std::move(frames), {});
    }

    [[nodiscard]] Numbers take() const {
        Numbers numbers;
        FrameQueue frames = fabric::receive(*receiver, {});
        while (const FramePtr frame = frames.pop()) {
            std::memcpy(&numbers.emplace_back(), frame->bytes().last(4).data(), 4);
        }
        return numbers;
    }

    MacAddress mac;
    kernel::Interface device{};
    fabric::Receiver* receiver;
    int rings = 0;
};

void with_two_stations(const char* faults, const std::function<void(Station&, Station&)>& body) {
    bool finished = false;
    const std::vector<Finding> findings = run_in_machine([&] {
        Station one(1);
        Station two(2);
        EXPECT_EQ(verbsim_fabric_set(faults), 0);
        body(one, two);
        finished = true;
    });
    EXPECT_TRUE(finished && findings.empty());
}

Numbers arrivals(const char* faults, unsigned count) {
    Numbers numbers;
    with_two_stations(faults, [&](Station& one, Station& two) {
        one.send(two.mac, up_to(count));
        pause_for(1000 * millisecond);
        numbers = two.take();
    });
    return numbers;
}

TEST(Fabric, WithoutFaultsABatchArrivesAtOnceInOneStep) {
    with_two_stations("none", [](Station& one, Station& two) {
        const std::uint64_t steps = engine::get().steps();
        one.send(two.mac, up_to(1000));
        EXPECT_EQ(engine::get().steps(), steps + 1);
        EXPECT_EQ(two.rings, 1);
        EXPECT_EQ(two.take(), up_to(1000));
        EXPECT_EQ(one.take(), Numbers{});
        one.send(two.mac, {7});
        EXPECT_EQ(two.rings, 2);
        EXPECT_FALSE(fabric::has_had_faults());
    });
}

TEST(Fabric, FramesGoByAddressAndPort) {
    with_two_stations("none", [](Station& one, Station& two) {
        const Station other_port(2, service + 1);
        one.send(one.mac, {1});
        one.send({2, 0, 0, 0, 0, 9}, {2});
        one.send(multicast_mac({0xff, 0x0e}), {3});
        EXPECT_EQ(one.take(), (Numbers{1, 3}));
        EXPECT_EQ(two.take(), Numbers{3});
        EXPECT_EQ(other_port.take(), Numbers{});
        fabric::close(*two.receiver, {});
        one.send(two.mac, {4});
        EXPECT_EQ(two.rings, 1);
    });
}

TEST(Fabric, AnInterfaceWithoutALinkNeitherSendsNorReceives) {
    for (const unsigned long state : {0UL, 1UL << __LINK_STATE_START | 1UL << __LINK_STATE_NOCARRIER}) {
        with_two_stations("none", [&](Station& one, Station& two) {
            two.device.state = state;
            one.send(two.mac, {1});
            two.send(one.mac, {2});
            EXPECT_EQ(one.rings + two.rings, 0);
        });
    }
}

TEST(Fabric, EachChanceStrikesAboutAsOftenAsItSays) {
    const Numbers dropped = arrivals("drop=10%", 10'000);
    EXPECT_NEAR(dropped.size(), 9000, 150);
    EXPECT_TRUE(std::is_sorted(dropped.begin(), dropped.end()));
    EXPECT_EQ(dropped, arrivals("drop=10%", 10'000));

    Numbers doubled = arrivals("duplicate=10%", 10'000);
    EXPECT_NEAR(doubled.size(), 11'000, 150);
    doubled.erase(std::unique(doubled.begin(), doubled.end()), doubled.end());
    EXPECT_EQ(doubled, up_to(10'000));

    Numbers shuffled = arrivals("reorder=10%", 10'000);
    EXPECT_NEAR(std::is_sorted_until(shuffled.begin(), shuffled.end()) - shuffled.begin(), 9000, 150);
    std::sort(shuffled.begin(), shuffled.end());
    EXPECT_EQ(shuffled, up_to(10'000));
}

TEST(Fabric, AfterAndLimitAimAtOneFrame) {
    EXPECT_EQ(arrivals("drop=100%,after=2,limit=1", 5), (Numbers{0, 1, 3, 4}));
    EXPECT_EQ(arrivals("duplicate=100%,after=1,limit=1", 3), (Numbers{0, 1, 1, 2}));
    EXPECT_EQ(arrivals("reorder=100%,limit=1", 3), (Numbers{1, 2, 0}));
}

TEST(Fabric, ADelayTakesTimeAndKeepsTheOrderEvenOnceItIsLifted) {
    with_two_stations("delay=100ms-200ms", [](Station& one, Station& two) {
        one.send(two.mac, up_to(100));
        verbsim_fabric_set("none");
        one.send(two.mac, {100});
        pause_for(99 * millisecond);
        EXPECT_EQ(two.rings, 0);
        pause_for(102 * millisecond);
        EXPECT_EQ(two.take(), up_to(101));
    });
}

TEST(Fabric, AnOutageLosesEverythingUntilItEnds) {
    with_two_stations("down=100%:50ms,after=1,limit=1", [](Station& one, Station& two) {
        one.send(two.mac, {1, 2, 3});
        pause_for(40 * millisecond);
        two.send(two.mac, {4});
        pause_for(20 * millisecond);
        one.send(two.mac, {5});
        verbsim_fabric_set("down=always");
        one.send(two.mac, {6});
        verbsim_fabric_set(nullptr);
        one.send(two.mac, {7});
        EXPECT_EQ(two.take(), (Numbers{1, 5, 7}));
        const verbsim_fabric_counts counts = fabric::counts({});
        EXPECT_EQ(std::tuple(counts.sent, counts.forwarded, counts.dropped), std::tuple(7, 3, 4));
        EXPECT_TRUE(fabric::has_had_faults());
    });
}

TEST(Fabric, FaultsAreReadWithTheirUnits) {
    fabric::Faults faults;
    EXPECT_FALSE(fabric::parse_faults("reorder=1%,none,drop=0.5%, duplicate = 0,delay=1.5us-2ms,down=1%:3s", faults));
    EXPECT_EQ(faults, (fabric::Faults{.drop = 5000,
                                      .down = 10'000,
                                      .outage_ns = 3000 * millisecond,
                                      .least_delay_ns = 1500,
                                      .most_delay_ns = 2 * millisecond}));
    for (const char* text : {"", "drop", "drop=", "drop=10", "drop=0.1", "drop=101%", "drop=-1%", "drop=nan%",
                             "loss=1%", "drop=0.000001%", "delay=5", "delay=2ms-1ms", "delay=1ms-", "delay=3601s",
                             "down=1%", "down=5ms", "after=-1", "limit=1.5", "drop=1%,,drop=2%"}) {
        EXPECT_TRUE(fabric::parse_faults(text, faults)) << text;
    }
}

}  // namespace
}  // namespace verbsim::test
