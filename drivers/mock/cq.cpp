// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <cstring>

#include "core/kernel/reasons.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/user/abi.hpp"

namespace verbsim::drivers::mock {
namespace {

using transport::Completion;

constexpr int poison_byte = 0xa5;
constexpr std::uint16_t no_vlan = 0xffff;

/// Writes one field of an `ib_wc` that the specification leaves undefined.
template <class Field>
void put_undefined(Field& field, Undefined policy, const Field& value = {}) {
    if (policy == Undefined::fill) {
        std::memcpy(&field, &value, sizeof(field));
    } else if (policy != Undefined::untouched) {
        std::memset(&field, policy == Undefined::poison ? poison_byte : 0, sizeof(field));
    }
}

/// Gives every field that only some completions define the value for one that does not.
void clear(ib_wc& wc, const Completion& completion, Undefined policy) {
    put_undefined(wc.ex.invalidate_rkey, policy);
    put_undefined(wc.src_qp, policy, completion.source_qpn);
    put_undefined(wc.slid, policy);
    put_undefined(wc.pkey_index, policy);
    put_undefined(wc.sl, policy);
    put_undefined(wc.dlid_path_bits, policy);
    put_undefined(wc.port_num, policy, only_port);
    put_undefined(wc.smac, policy);
    put_undefined(wc.vlan_id, policy);
    put_undefined(wc.network_hdr_type, policy);
}

void describe_send(ib_wc& wc, const Completion& completion, const Quirks& quirks) {
    const ib_wc_opcode opcode = completion.opcode;
    const bool has_length = opcode == IB_WC_RDMA_READ || opcode == IB_WC_COMP_SWAP || opcode == IB_WC_FETCH_ADD;
    put_undefined(wc.byte_len, has_length ? Undefined::fill : quirks.send_byte_len, completion.length);
    wc.wc_flags = quirks.imm_flag_on_send ? completion.flags : 0;
}

void describe_receive(ib_wc& wc, const Completion& completion, const Quirks& quirks) {
    wc.byte_len = completion.length;
    wc.wc_flags = completion.flags;
    if (completion.flags != 0) {
        wc.ex.invalidate_rkey = completion.immediate_or_key;
    }
    if (completion.queue_pair->service != wire::Service::ud) {
        wc.wc_flags |= quirks.grh_flag_when_connected ? IB_WC_GRH : 0;
        return;
    }
    wc.wc_flags |= IB_WC_GRH | IB_WC_WITH_SMAC | IB_WC_WITH_NETWORK_HDR_TYPE;
    wc.src_qp = completion.source_qpn;
    wc.slid = 0;
    wc.pkey_index = 0;
    wc.sl = 0;
    wc.dlid_path_bits = 0;
    wc.port_num = only_port;
    std::copy(completion.source_mac.begin(), completion.source_mac.end(), wc.smac);
    wc.vlan_id = no_vlan;
    wc.network_hdr_type = completion.ipv4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
}

void handle_completion(void* context) {
    auto* cq = static_cast<ib_cq*>(context);
    if (cq->comp_handler != nullptr) {
        cq->comp_handler(cq, cq->cq_context);
    }
}

bool is_valid_depth(const Traits& traits, std::int64_t depth) {
    return (depth >= 1 || kernel::refuse(false, "cqe {} is under 1", depth)) &&
           kernel::is_within("cqe", depth, traits.limits.max_cqe);
}

int create_cq(ib_cq* cq, const ib_cq_init_attr* attributes, uverbs_attr_bundle* bundle) {
    Driver& driver = driver_of(cq->device);
    const Traits& traits = driver.adapter.traits;
    if (attributes->flags != 0) {
        return kernel::refuse(-EOPNOTSUPP, "this device takes no CQ flags, and they are {:#x}", attributes->flags);
    }
    if (!is_valid_depth(traits, attributes->cqe) || attributes->comp_vector >= traits.limits.num_comp_vectors) {
        return -EINVAL;
    }
    user::Owned<transport::SharedCompletions> shared;
    if (bundle != nullptr) {
        if (const int error = user::abi_of(traits).make_cq(*cq, attributes->cqe, bundle->driver_udata, shared)) {
            return error;
        }
    }
    const AdapterLock lock(driver.adapter, module_call("ib_create_cq"));
    if (!admit(driver.census.cq, traits.limits.max_cq)) {
        return -ENOMEM;
    }
    const std::uint32_t depth = shared != nullptr ? shared->depth : queue_depth(traits, attributes->cqe);
    as<Cq>(cq).state = arena::create<CompletionState>(driver.adapter, *cq, depth, handle_completion);
    as<Cq>(cq).state->queue.shared = shared.release();
    cq->cqe = static_cast<int>(depth);
    return 0;
}

int destroy_cq(ib_cq* cq, ib_udata* /*udata*/) {
    Driver& driver = driver_of(cq->device);
    const Call call = module_call("ib_destroy_cq");
    user::Owned<transport::SharedCompletions> shared;
    AdapterLock lock(driver.adapter, call);
    CompletionState* state = as<Cq>(cq).state;
    if (state == nullptr || state->users != 0) {
        return -EINVAL;
    }
    driver.forget_events(lock, cq, call);
    state->interrupt.quiesce(lock, call);
    shared.reset(state->queue.shared);
    arena::destroy(std::exchange(as<Cq>(cq).state, nullptr));
    --driver.census.cq;
    return 0;
}

int resize_user_cq(Cq& cq, int entries, ib_udata& udata) {
    transport::Adapter& adapter = driver_of(cq.base.device).adapter;
    const user::Abi& abi = user::abi_of(adapter.traits);
    if (!is_valid_depth(adapter.traits, entries)) {
        return -EINVAL;
    }
    const auto wanted = static_cast<std::uint32_t>(entries);
    user::Owned<transport::SharedCompletions> spare;
    if (const int error = abi.remake_cq(cq.base, wanted, udata, spare); error != 0) {
        return error;
    }
    const AdapterLock lock(adapter, module_call("ibv_resize_cq"));
    transport::SharedCompletions*& shared = cq.state->queue.shared;
    if (!abi.move_entries(*shared, *spare, wanted)) {
        return -EINVAL;
    }
    spare.reset(std::exchange(shared, spare.release()));
    cq.base.cqe = static_cast<int>(shared->depth);
    return 0;
}

int resize_cq(ib_cq* cq, int entries, ib_udata* udata) {
    if (udata != nullptr) {
        return resize_user_cq(as<Cq>(cq), entries, *udata);
    }
    transport::Adapter& adapter = driver_of(cq->device).adapter;
    const AdapterLock lock(adapter, module_call("ib_resize_cq"));
    CompletionState* state = as<Cq>(cq).state;
    if (state == nullptr || !is_valid_depth(adapter.traits, entries) ||
        static_cast<std::size_t>(entries) < state->queue.size()) {
        return -EINVAL;
    }
    const std::uint32_t depth = queue_depth(adapter.traits, static_cast<std::uint32_t>(entries));
    state->queue.resize(depth);
    cq->cqe = static_cast<int>(depth);
    return 0;
}

/// A consumer that polls an empty queue again and again is waiting. Saying so lets others run, and lets virtual time
/// reach a timer in hundreds of polls instead of hundreds of thousands.
void pace_polling(std::uint32_t empty_polls, Call call) {
    constexpr std::uint32_t polls_per_doubling = 4;
    constexpr engine::Nanoseconds least_ns = 1000;
    if (empty_polls >= polls_per_doubling) {
        engine::get().relax(least_ns << std::min(empty_polls / polls_per_doubling, 7U), call);
    }
}

[[gnu::flatten]] int poll_cq(ib_cq* cq, int wanted, ib_wc* entries) {
    transport::Adapter& adapter = driver_of(cq->device).adapter;
    const Call call = module_call("ib_poll_cq");
    int count = 0;
    std::uint32_t empty_polls = 0;
    {
        // An empty poll changes nothing, so a loop of them is not taken for progress.
        const AdapterLock lock(adapter, call, engine::Action::lock);
        CompletionState* state = as<Cq>(cq).state;
        if (!check::use(cq, call) || state == nullptr) {
            return -EINVAL;
        }
        for (; count < wanted && state->queue.size() != 0; ++count) {
            if (!check::use(&entries[count], call)) {
                break;
            }
            describe_completion(entries[count], state->queue.front(), adapter.traits.quirks);
            state->queue.pop();
            engine::current().progressed = true;
        }
        empty_polls = state->empty_polls = count == 0 ? state->empty_polls + 1 : 0;
    }
    pace_polling(empty_polls, call);
    return count;
}

int req_notify_cq(ib_cq* cq, ib_cq_notify_flags flags) {
    const Call call = module_call("ib_req_notify_cq");
    const AdapterLock lock(driver_of(cq->device).adapter, call);
    CompletionState* state = as<Cq>(cq).state;
    if (!check::use(cq, call) || state == nullptr) {
        return -EINVAL;
    }
    state->empty_polls = 0;
    if ((flags & IB_CQ_SOLICITED_MASK) != 0) {
        state->queue.arm((flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED);
    }
    return (flags & IB_CQ_REPORT_MISSED_EVENTS) != 0 && state->queue.size() != 0 ? 1 : 0;
}

}  // namespace

[[gnu::flatten]] void describe_completion(ib_wc& wc, const Completion& completion, const Quirks& quirks) {
    // Told the usual policy as a constant, the compiler reduces it to a few stores.
    if (quirks.other_fields == Undefined::zero) {
        clear(wc, completion, Undefined::zero);
    } else {
        clear(wc, completion, quirks.other_fields);
    }
    wc.wr_id = completion.id;
    wc.status = completion.status;
    wc.qp = static_cast<ib_qp*>(completion.queue_pair->owner);
    if (completion.status != IB_WC_SUCCESS) {
        wc.vendor_err = 0;
        put_undefined(wc.opcode, quirks.error_opcode, completion.opcode);
        put_undefined(wc.byte_len, quirks.other_fields);
        put_undefined(wc.wc_flags, quirks.other_fields);
        return;
    }
    put_undefined(wc.vendor_err, quirks.other_fields);
    wc.opcode = completion.opcode;
    if (completion.is_receive()) {
        describe_receive(wc, completion, quirks);
    } else {
        describe_send(wc, completion, quirks);
    }
}

void add_cq_ops(ib_device_ops& ops, const Traits& traits) {
    ops.size_ib_cq = sizeof(Cq);
    ops.create_cq = create_cq;
    ops.destroy_cq = destroy_cq;
    ops.resize_cq = traits.capabilities.cq_resize ? resize_cq : nullptr;
    ops.poll_cq = poll_cq;
    ops.req_notify_cq = req_notify_cq;
}

}  // namespace verbsim::drivers::mock
