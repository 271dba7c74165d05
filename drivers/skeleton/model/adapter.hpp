// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <list>
#include <map>
#include <vector>

#include "../skeleton_hw.h"
#include "drivers/hardware/roce.hpp"

/// The hardware that the driver drives. Only verbsim builds it, and runs it on a little-endian machine.
namespace skeleton_model {

using namespace verbsim::hardware;

/// Host memory that a command or a WQE has described.
struct Memory {
    std::uint64_t iova = 0;
    std::uint64_t length = 0;
    std::uint64_t page_bytes = 0;
    std::vector<BusAddress> pages;
    /// Where it is if it has no pages, and otherwise where their list was.
    BusAddress base = 0;
    std::vector<Claim> claims;

    [[nodiscard]] BusAddress at(std::uint64_t offset) const {
        if (pages.empty()) {
            return base + offset;
        }
        offset += iova % page_bytes;
        return pages[offset / page_bytes] + offset % page_bytes;
    }

    [[nodiscard]] roce::Extent extent() const { return {iova, length, page_bytes, pages}; }
};

/// Doorbells carry only the low 16 bits of these counts.
struct Ring {
    std::uint32_t depth = 0;
    std::uint64_t produced = 0;
    std::uint64_t consumed = 0;

    [[nodiscard]] bool full() const { return produced - consumed == depth; }
    [[nodiscard]] std::uint8_t phase() const { return (produced & depth) == 0 ? 1 : 0; }
};

struct Eq : Ring {
    BusAddress base = 0;
    Claim claim = Claim::none;
    bool armed = true;
    /// Events that wait for room.
    std::list<skeleton_eqe> backlog;
};

struct Cq : Ring {
    enum class Armed { no, for_solicited, for_any };

    Memory memory;
    unsigned doorbell_page = 0;
    unsigned eqn = 0;
    unsigned users = 0;
    Armed armed = Armed::no;
    /// What `produced` was after the latest solicited or failed entry.
    std::uint64_t solicited = 0;
    bool overrun = false;
};

struct Qp {
    Memory memory;
    unsigned doorbell_page = 0;
    bool datagram = false;
    std::uint32_t send_cqn = 0;
    std::uint32_t recv_cqn = 0;
    Ring sq;
    Ring rq;
    skeleton_qp_context context{};
};

class Adapter final : public PciDevice, roce::Listener {
public:
    explicit Adapter(Slot& slot);

    std::uint64_t read(Register where) override;
    void write(Register where, std::uint64_t value) override;
    void reset() override;

private:
    static constexpr unsigned doorbell_pages = 64;
    static constexpr std::uint32_t most_objects = 0x10000;

    // registers.cpp
    void control(std::uint32_t request);
    void write_eq(unsigned eqn, unsigned offset, std::uint32_t value);
    void set_base(BusAddress& base, unsigned offset, std::uint32_t value);
    void raise(unsigned eqn, std::uint8_t type, std::uint32_t object);
    void serve_eq(unsigned eqn);

    // firmware.cpp
    void submit(std::uint32_t slot);
    void execute(std::uint32_t slot);
    std::uint8_t refuse(std::string_view rule);
    std::uint8_t query_caps(skeleton_cmd& command);
    std::uint8_t add_gid(skeleton_cmd& command);
    std::uint8_t del_gid(skeleton_cmd& command);
    std::uint8_t create_mr(skeleton_cmd& command);
    std::uint8_t destroy_mr(skeleton_cmd& command);
    std::uint8_t create_cq(skeleton_cmd& command);
    std::uint8_t destroy_cq(skeleton_cmd& command);
    std::uint8_t create_qp(skeleton_cmd& command);
    std::uint8_t modify_qp(skeleton_cmd& command);
    std::uint8_t query_qp(skeleton_cmd& command);
    std::uint8_t destroy_qp(skeleton_cmd& command);
    std::optional<Memory> read_span(const skeleton_span& span);
    std::optional<Memory> take_queue(const skeleton_span& span, std::uint64_t bytes, const char* what);
    void hold(Memory& memory, const char* what);
    void let_go(Memory& memory);
    [[nodiscard]] std::optional<roce::Path> path_of(const skeleton_av& av) const;

    // queues.cpp
    void doorbell(unsigned page, unsigned offset, std::uint32_t value);
    const char* ring_qp(unsigned page, unsigned offset, std::uint32_t qpn, std::uint16_t count);
    const char* ring_cq(unsigned page, unsigned offset, std::uint32_t cqn, std::uint16_t count);
    void fetch_send(std::uint32_t qpn, Qp& qp);
    void fetch_receive(std::uint32_t qpn, Qp& qp);
    void notify(std::uint32_t cqn, Cq& cq);
    void on_completion(const roce::Completion& completion) override;
    void on_event(ib_event_type event, std::uint32_t qpn) override;

    /// All that a reset forgets.
    struct State {
        std::uint32_t status = SKELETON_STATUS_IDLE;
        BusAddress cmdq_base = 0;
        Claim cmdq_claim = Claim::none;
        std::array<bool, SKELETON_CMDQ_SLOTS> slot_busy{};
        std::array<Eq, SKELETON_MAX_EQ> eqs;
        std::array<std::optional<skeleton_cmd_gid>, SKELETON_MAX_GID> gids;
        /// By key, without its low byte.
        std::map<std::uint32_t, Memory> mrs;
        std::map<std::uint32_t, Cq> cqs;
        std::map<std::uint32_t, Qp> qps;
    };

    State state_;
    roce::Transport transport_;
};

/// Bits of `ib_access_flags`.
inline unsigned access_of(std::uint8_t bits) {
    const auto when = [bits](unsigned bit, unsigned flag) { return (bits & bit) != 0 ? flag : 0; };
    return when(SKELETON_ACCESS_LOCAL_WRITE, IB_ACCESS_LOCAL_WRITE) |
           when(SKELETON_ACCESS_REMOTE_WRITE, IB_ACCESS_REMOTE_WRITE) |
           when(SKELETON_ACCESS_REMOTE_READ, IB_ACCESS_REMOTE_READ) |
           when(SKELETON_ACCESS_REMOTE_ATOMIC, IB_ACCESS_REMOTE_ATOMIC);
}

}  // namespace skeleton_model
