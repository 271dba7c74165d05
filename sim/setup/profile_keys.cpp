// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/setup/profile_keys.hpp"

#include <climits>

namespace verbsim::sim {
namespace {

using Number = ProfileKey::Number;

/// `ib_device_attr` holds its limits as ints.
constexpr std::uint32_t any_int = INT_MAX;
/// QP numbers, and the index in a memory key, have 24 bits.
constexpr std::uint32_t any_index = 0xff'ffff;
constexpr std::uint32_t deepest_queue = 1U << 24U;
constexpr std::uint32_t most_sges = 32;

template <class Enumeration>
ProfileKey::Choice choice(Enumeration& value, std::vector<std::string> words) {
    static_assert(sizeof(value) == 1);
    return {reinterpret_cast<unsigned char*>(&value), std::move(words)};
}

void add_capabilities(std::vector<ProfileKey>& keys, drivers::Capabilities& can) {
    const auto add = [&](std::string_view name, bool& flag) { keys.push_back({"capabilities", name, &flag}); };
    add("rc", can.rc);
    add("uc", can.uc);
    add("ud", can.ud);
    add("srq", can.srq);
    add("srq_resize", can.srq_resize);
    add("cq_resize", can.cq_resize);
    add("multicast", can.multicast);
    add("immediate", can.immediate);
    add("atomics", can.atomics);
    add("atomic_write", can.atomic_write);
    add("flush_global", can.flush_global);
    add("flush_persistent", can.flush_persistent);
    add("fast_registration", can.fast_registration);
    add("read_with_invalidate", can.read_with_invalidate);
    add("uc_local_invalidate", can.uc_local_invalidate);
    add("memory_windows", can.memory_windows);
    add("zero_based_mr", can.zero_based_mr);
    add("sq_drain", can.sq_drain);
    add("path_migration", can.path_migration);
    add("disassociation", can.disassociation);
}

void add_limits(std::vector<ProfileKey>& keys, drivers::Limits& limits) {
    const auto add = [&](std::string_view name, std::uint32_t& value, std::uint32_t least, std::uint32_t most) {
        keys.push_back({"limits", name, Number{&value, least, most}});
    };
    add("max_qp", limits.max_qp, 1, any_index);
    add("max_qp_wr", limits.max_qp_wr, 1, deepest_queue);
    add("max_send_sge", limits.max_send_sge, 1, most_sges);
    add("max_recv_sge", limits.max_recv_sge, 1, most_sges);
    add("max_sge_rd", limits.max_sge_rd, 0, most_sges);
    add("max_inline_data", limits.max_inline_data, 0, 4096);
    add("max_cq", limits.max_cq, 1, any_int);
    add("max_cqe", limits.max_cqe, 1, deepest_queue);
    add("max_mr", limits.max_mr, 1, any_index);
    add("max_mw", limits.max_mw, 0, any_index);
    add("max_pd", limits.max_pd, 1, any_int);
    add("max_ah", limits.max_ah, 0, any_int);
    add("max_srq", limits.max_srq, 0, any_int);
    add("max_srq_wr", limits.max_srq_wr, 0, deepest_queue);
    add("max_srq_sge", limits.max_srq_sge, 0, most_sges);
    add("max_qp_rd_atom", limits.max_qp_rd_atom, 0, UINT8_MAX);
    add("max_qp_init_rd_atom", limits.max_qp_init_rd_atom, 0, UINT8_MAX);
    add("max_mcast_grp", limits.max_mcast_grp, 0, 1U << 20U);
    add("max_mcast_qp_attach", limits.max_mcast_qp_attach, 0, 1024);
    add("max_fast_reg_page_list_len", limits.max_fast_reg_page_list_len, 0, 1U << 20U);
    add("max_msg_sz", limits.max_msg_sz, 1, UINT32_MAX);
    keys.push_back({"limits", "max_mtu", Number{&limits.max_mtu, 256, 4096, true}});
    add("gid_tbl_len", limits.gid_tbl_len, 1, 1024);
    add("num_comp_vectors", limits.num_comp_vectors, 1, 64);
    add("vendor_id", limits.vendor_id, 0, any_index);
    add("vendor_part_id", limits.vendor_part_id, 0, UINT32_MAX);
}

void add_quirks(std::vector<ProfileKey>& keys, drivers::Quirks& quirks) {
    const auto add = [&](std::string_view name, auto place) { keys.push_back({"quirks", name, std::move(place)}); };
    const std::vector<std::string> undefined{"zero", "fill", "untouched", "poison"};
    add("bad_opcode", choice(quirks.bad_opcode, {"refuse", "complete_in_error"}));
    add("bad_opcode_is_flushed", &quirks.bad_opcode_is_flushed);
    add("own_drain", &quirks.own_drain);
    add("cur_state", choice(quirks.cur_state, {"believe", "compare"}));
    add("stateless_modify_unchecked", &quirks.stateless_modify_unchecked);
    add("refuse_reset_to_reset", &quirks.refuse_reset_to_reset);
    add("send_byte_len", choice(quirks.send_byte_len, undefined));
    add("error_opcode", choice(quirks.error_opcode, undefined));
    add("other_fields", choice(quirks.other_fields, undefined));
    add("grh_flag_when_connected", &quirks.grh_flag_when_connected);
    add("imm_flag_on_send", &quirks.imm_flag_on_send);
    add("kernel_invalidate_flag", &quirks.kernel_invalidate_flag);
    add("short_receive_is_op_error", &quirks.short_receive_is_op_error);
    add("short_ud_receive_drops", &quirks.short_ud_receive_drops);
    add("oversize_ud_send_succeeds", &quirks.oversize_ud_send_succeeds);
    add("no_sqe_state", &quirks.no_sqe_state);
    add("no_qp_error_events", &quirks.no_qp_error_events);
    add("ignore_qp_access_flags", &quirks.ignore_qp_access_flags);
    add("round_up_queues", &quirks.round_up_queues);
    add("post_in_any_state", &quirks.post_in_any_state);
    add("read_sink_needs_remote_write", &quirks.read_sink_needs_remote_write);
    add("slots_held_until_polled", &quirks.slots_held_until_polled);
    add("no_persistent_memory", &quirks.no_persistent_memory);
    add("virtual_dma", &quirks.virtual_dma);
}

}  // namespace

std::vector<ProfileKey> profile_keys(drivers::Traits& traits) {
    std::vector<ProfileKey> keys{{"", "transport", choice(traits.transport, {"roce", "iwarp"})},
                                 {"", "port_mapping", &traits.port_mapping}};
    add_capabilities(keys, traits.capabilities);
    add_limits(keys, traits.limits);
    add_quirks(keys, traits.quirks);
    return keys;
}

}  // namespace verbsim::sim
