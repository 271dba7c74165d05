// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The QP state machine. What a transition takes follows from what the QP's type can do, not from a row for each type.
#include <array>
#include <optional>

#include "core/abi/rdma/qp.h"
#include "core/base/export.hpp"
#include "core/kernel/reasons.hpp"

namespace verbsim::rdma {
namespace {

/// Each member picks `attributes` for the types that it names, and nothing for the others.
class Service {
public:
    explicit Service(ib_qp_type type) : type_(type) {}

    [[nodiscard]] int only(ib_qp_type type, int attributes) const { return type_ == type ? attributes : 0; }
    [[nodiscard]] int datagram(int attributes) const {
        return only(IB_QPT_UD, attributes) | only(IB_QPT_SMI, attributes) | only(IB_QPT_GSI, attributes);
    }
    /// The two halves of a reliable connection. An RC QP is both.
    [[nodiscard]] int requester(int attributes) const {
        return only(IB_QPT_RC, attributes) | only(IB_QPT_XRC_INI, attributes);
    }
    [[nodiscard]] int responder(int attributes) const {
        return only(IB_QPT_RC, attributes) | only(IB_QPT_XRC_TGT, attributes);
    }
    [[nodiscard]] int reliable(int attributes) const { return requester(attributes) | responder(attributes); }
    [[nodiscard]] int connected(int attributes) const { return reliable(attributes) | only(IB_QPT_UC, attributes); }
    /// All that have InfiniBand's transport, which raw QPs lack.
    [[nodiscard]] int transport(int attributes) const { return connected(attributes) | datagram(attributes); }

private:
    ib_qp_type type_;
};

struct Transition {
    int required = 0;
    int optional = 0;
};

constexpr int edge(int from, int to) {
    return from * (IB_QPS_ERR + 1) + to;
}

std::optional<Transition> find_transition(ib_qp_state from, ib_qp_state to, Service qp) {
    if (to == IB_QPS_RESET || (to == IB_QPS_ERR && from != IB_QPS_RESET)) {
        return Transition{};
    }
    const int rights = qp.datagram(IB_QP_QKEY) | qp.connected(IB_QP_ACCESS_FLAGS);
    const int partition = qp.transport(IB_QP_PKEY_INDEX) | rights;
    const int port = qp.connected(IB_QP_PORT) | qp.only(IB_QPT_UD, IB_QP_PORT);
    const int paths = qp.connected(IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE);
    const int retries =
        qp.reliable(IB_QP_TIMEOUT) | qp.requester(IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC);
    const int responding = qp.responder(IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER);
    const int into_rts = qp.transport(IB_QP_CUR_STATE) | rights | paths | qp.responder(IB_QP_MIN_RNR_TIMER);
    const int rate = qp.only(IB_QPT_RAW_PACKET, IB_QP_RATE_LIMIT);

    switch (edge(from, to)) {
        case edge(IB_QPS_RESET, IB_QPS_INIT):
            return Transition{.required = partition | port | qp.only(IB_QPT_RAW_PACKET, IB_QP_PORT)};
        case edge(IB_QPS_INIT, IB_QPS_INIT):
            return Transition{.optional = partition | port};
        case edge(IB_QPS_INIT, IB_QPS_RTR):
            return Transition{
                .required = qp.connected(IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN) | responding,
                .optional = partition | qp.connected(IB_QP_ALT_PATH)};
        case edge(IB_QPS_RTR, IB_QPS_RTS):
            return Transition{.required = qp.transport(IB_QP_SQ_PSN) | retries, .optional = into_rts | rate};
        case edge(IB_QPS_RTS, IB_QPS_RTS):
            return Transition{.optional = into_rts | rate};
        case edge(IB_QPS_RTS, IB_QPS_SQD):
            return Transition{.optional = qp.transport(IB_QP_EN_SQD_ASYNC_NOTIFY)};
        case edge(IB_QPS_SQD, IB_QPS_RTS):
            return Transition{.optional = into_rts};
        case edge(IB_QPS_SQD, IB_QPS_SQD):
            return Transition{.optional = partition | paths | retries | responding | qp.connected(IB_QP_AV) |
                                          qp.reliable(IB_QP_PORT)};
        case edge(IB_QPS_SQE, IB_QPS_RTS):
            return Transition{.optional = qp.datagram(IB_QP_CUR_STATE | IB_QP_QKEY) |
                                          qp.only(IB_QPT_UC, IB_QP_CUR_STATE | IB_QP_ACCESS_FLAGS)};
        default:
            return std::nullopt;
    }
}

bool is_state(ib_qp_state state) {
    return static_cast<unsigned>(state) <= IB_QPS_ERR;
}

/// As libibverbs calls them.
std::string attribute_names(int mask) {
    constexpr std::array names{"STATE",
                               "CUR_STATE",
                               "EN_SQD_ASYNC_NOTIFY",
                               "ACCESS_FLAGS",
                               "PKEY_INDEX",
                               "PORT",
                               "QKEY",
                               "AV",
                               "PATH_MTU",
                               "TIMEOUT",
                               "RETRY_CNT",
                               "RNR_RETRY",
                               "RQ_PSN",
                               "MAX_QP_RD_ATOMIC",
                               "ALT_PATH",
                               "MIN_RNR_TIMER",
                               "SQ_PSN",
                               "MAX_DEST_RD_ATOMIC",
                               "PATH_MIG_STATE",
                               "CAP",
                               "DEST_QPN"};
    std::string text;
    for (unsigned bit = 0; static_cast<unsigned>(mask) >> bit != 0 && bit < 31; ++bit) {
        if ((static_cast<unsigned>(mask) >> bit & 1U) != 0) {
            text += (text.empty() ? "" : " | ") +
                    (bit < names.size() ? std::string("IBV_QP_") + names.at(bit) : fmt::format("{:#x}", 1U << bit));
        }
    }
    return text;
}

void explain_transition(ib_qp_state from, ib_qp_state to, const std::optional<Transition>& transition, int mask) {
    constexpr std::array states{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};
    if (!transition) {
        kernel::refuse(false, "a QP cannot go from {} to {}", states.at(from), states.at(to));
        return;
    }
    const int missing = transition->required & ~mask;
    const int extra = mask & ~(transition->required | transition->optional | IB_QP_STATE);
    kernel::refuse(false, "{} to {}{}{}{}", states.at(from), states.at(to),
                   missing != 0 ? " needs " + attribute_names(missing) : "", missing != 0 && extra != 0 ? ", and" : "",
                   extra != 0 ? " does not take " + attribute_names(extra) : "");
}

}  // namespace

extern "C" bool ib_modify_qp_is_ok(ib_qp_state cur_state, ib_qp_state next_state, ib_qp_type type, unsigned mask) {
    const bool may_be_assumed = cur_state >= IB_QPS_RTR && cur_state <= IB_QPS_SQE;
    if (!is_state(cur_state) || !is_state(next_state) || ((mask & IB_QP_CUR_STATE) != 0 && !may_be_assumed)) {
        return kernel::refuse(false, "IBV_QP_CUR_STATE takes only RTR, RTS, SQD and SQE");
    }
    const std::optional<Transition> transition = find_transition(cur_state, next_state, Service(type));
    const bool allowed =
        transition && (static_cast<int>(mask) & ~(transition->optional | IB_QP_STATE)) == transition->required;
    if (!allowed && kernel::reason_listener() != nullptr) {
        explain_transition(cur_state, next_state, transition, static_cast<int>(mask));
    }
    return allowed;
}

VERBSIM_EXPORT(ib_modify_qp_is_ok);

}  // namespace verbsim::rdma
