// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The texts of events and statuses, as they appear in kernel logs, and the speeds of the link rates.
#include <algorithm>
#include <array>

#include "core/abi/rdma/ah.h"
#include "core/abi/rdma/event.h"
#include "core/abi/rdma/wr.h"
#include "core/base/export.hpp"

namespace verbsim::rdma {
namespace {

/// In the order of ib_event_type. Linux has no text for IB_EVENT_WQ_FATAL.
constexpr std::array event_texts{
    "CQ error",
    "QP fatal error",
    "QP request error",
    "QP access error",
    "communication established",
    "send queue drained",
    "path migration successful",
    "path migration error",
    "device fatal error",
    "port active",
    "port error",
    "LID change",
    "P_key change",
    "SM change",
    "SRQ error",
    "SRQ limit reached",
    "last WQE reached",
    "client reregister",
    "GID changed",
};
static_assert(event_texts.size() == IB_EVENT_GID_CHANGE + 1);

/// In the order of ib_wc_status.
constexpr std::array status_texts{
    "success",
    "local length error",
    "local QP operation error",
    "local EE context operation error",
    "local protection error",
    "WR flushed",
    "memory bind operation error",
    "bad response error",
    "local access error",
    "remote invalid request error",
    "remote access error",
    "remote operation error",
    "transport retry counter exceeded",
    "RNR retry counter exceeded",
    "local RDD violation error",
    "remote invalid RD request",
    "operation aborted",
    "invalid EE context number",
    "invalid EE context state",
    "fatal error",
    "response timeout error",
    "general error",
};
static_assert(status_texts.size() == IB_WC_GENERAL_ERR + 1);

struct Rate {
    ib_rate rate;
    /// Of 2.5 Gb/s, by the rate's name.
    int multiple;
    /// The signalling rate.
    int mbps;
};

constexpr std::array<Rate, 22> rates{{
    {IB_RATE_2_5_GBPS, 1, 2500},     {IB_RATE_5_GBPS, 2, 5000},       {IB_RATE_10_GBPS, 4, 10000},
    {IB_RATE_14_GBPS, 6, 14062},     {IB_RATE_20_GBPS, 8, 20000},     {IB_RATE_25_GBPS, 10, 25781},
    {IB_RATE_28_GBPS, 11, 28125},    {IB_RATE_30_GBPS, 12, 30000},    {IB_RATE_40_GBPS, 16, 40000},
    {IB_RATE_50_GBPS, 20, 53125},    {IB_RATE_56_GBPS, 22, 56250},    {IB_RATE_60_GBPS, 24, 60000},
    {IB_RATE_80_GBPS, 32, 80000},    {IB_RATE_100_GBPS, 40, 103125},  {IB_RATE_112_GBPS, 45, 112500},
    {IB_RATE_120_GBPS, 48, 120000},  {IB_RATE_168_GBPS, 67, 168750},  {IB_RATE_200_GBPS, 80, 206250},
    {IB_RATE_300_GBPS, 120, 309375}, {IB_RATE_400_GBPS, 160, 425000}, {IB_RATE_600_GBPS, 240, 637500},
    {IB_RATE_800_GBPS, 320, 850000},
}};

template <class Field>
Rate find_rate(Field Rate::*field, Field value) {
    const auto* found =
        std::find_if(rates.begin(), rates.end(), [&](const Rate& rate) { return rate.*field == value; });
    return found != rates.end() ? *found : Rate{IB_RATE_PORT_CURRENT, -1, -1};
}

}  // namespace

extern "C" {

const char* ib_event_msg(ib_event_type event) {
    return event < event_texts.size() ? event_texts[event] : "unrecognized event";
}

const char* ib_wc_status_msg(ib_wc_status status) {
    return status < status_texts.size() ? status_texts[status] : "unrecognized status";
}

int ib_rate_to_mult(ib_rate rate) {
    return find_rate(&Rate::rate, rate).multiple;
}

int ib_rate_to_mbps(ib_rate rate) {
    return find_rate(&Rate::rate, rate).mbps;
}

ib_rate mult_to_ib_rate(int multiple) {
    return find_rate(&Rate::multiple, multiple).rate;
}

}  // extern "C"

VERBSIM_EXPORT(ib_event_msg);
VERBSIM_EXPORT(ib_wc_status_msg);
VERBSIM_EXPORT(ib_rate_to_mult);
VERBSIM_EXPORT(ib_rate_to_mbps);
VERBSIM_EXPORT(mult_to_ib_rate);

}  // namespace verbsim::rdma
