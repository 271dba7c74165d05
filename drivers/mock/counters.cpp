// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What `rdma statistic` shows of a RoCE port, under rxe's names. siw has no counters, so neither has an iWARP device.
#include <array>

#include "drivers/mock/objects.hpp"

namespace verbsim::drivers::mock {
namespace {

using transport::Counters;

struct NamedCounter {
    const char* name;
    std::uint64_t Counters::*value;
};

constexpr std::array named_counters{
    NamedCounter{"sent_pkts", &Counters::packets_sent},
    NamedCounter{"rcvd_pkts", &Counters::packets_received},
    NamedCounter{"duplicate_request", &Counters::duplicate_requests},
    NamedCounter{"out_of_seq_request", &Counters::early_requests},
    NamedCounter{"rcvd_rnr_err", &Counters::rnr_naks_received},
    NamedCounter{"send_rnr_err", &Counters::rnr_naks_sent},
    NamedCounter{"rcvd_seq_err", &Counters::sequence_naks_received},
    NamedCounter{"ack_deferred", &Counters::responses_received},
    NamedCounter{"retry_exceeded_err", &Counters::retries_exhausted},
    NamedCounter{"retry_rnr_exceeded_err", &Counters::rnr_retries_exhausted},
    NamedCounter{"completer_retry_err", &Counters::retries},
    NamedCounter{"send_err", &Counters::packets_unsent},
    NamedCounter{"link_downed", &Counters::link_losses},
    NamedCounter{"rdma_sends", &Counters::sends_completed},
    NamedCounter{"rdma_recvs", &Counters::receives_completed},
};

constexpr auto counter_descriptions = [] {
    std::array<rdma_stat_desc, named_counters.size()> descriptions{};
    for (std::size_t index = 0; index < descriptions.size(); ++index) {
        descriptions[index].name = named_counters[index].name;
    }
    return descriptions;
}();

rdma_hw_stats* alloc_hw_port_stats(ib_device* /*device*/, u32 /*port*/) {
    return rdma_alloc_hw_stats_struct(counter_descriptions.data(), named_counters.size(),
                                      RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

int get_hw_stats(ib_device* device, rdma_hw_stats* stats, u32 port, int /*index*/) {
    if (port != only_port) {
        return -EINVAL;
    }
    transport::Adapter& adapter = driver_of(device).adapter;
    const AdapterLock lock(adapter, module_call("get_hw_stats"), engine::Action::read);
    u64* value = stats->value;
    for (const NamedCounter& counter : named_counters) {
        *value++ = adapter.counters.*counter.value;
    }
    return named_counters.size();
}

}  // namespace

void add_counter_ops(ib_device_ops& ops, const Traits& traits) {
    if (traits.transport == Transport::roce) {
        ops.alloc_hw_port_stats = alloc_hw_port_stats;
        ops.get_hw_stats = get_hw_stats;
    }
}

}  // namespace verbsim::drivers::mock
