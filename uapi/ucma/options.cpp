// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `rdma_set_option`.
#include <cstring>

#include "core/abi/slab.h"
#include "uapi/ucma/context.hpp"
#include "uapi/ucma/path_record.hpp"

namespace verbsim::uapi::ucma {
namespace {

using Value = std::span<const u8>;

int set_id_option(rdma_cm_id& id, u32 option, Value value) {
    int number = 0;
    if (value.size() == sizeof(number)) {
        std::memcpy(&number, value.data(), sizeof(number));
    }
    switch (option) {
        case RDMA_OPTION_ID_TOS:
            if (value.size() != 1) {
                return -EINVAL;
            }
            rdma_set_service_type(&id, value[0]);
            return 0;
        case RDMA_OPTION_ID_ACK_TIMEOUT:
            return value.size() == 1 ? rdma_set_ack_timeout(&id, value[0]) : -EINVAL;
        case RDMA_OPTION_ID_REUSEADDR:
            return value.size() == sizeof(number) ? rdma_set_reuseaddr(&id, number) : -EINVAL;
        case RDMA_OPTION_ID_AFONLY:
            return value.size() == sizeof(number) ? rdma_set_afonly(&id, number) : -EINVAL;
        default:
            return -ENOSYS;
    }
}

int adopt_path(Context& context, const ib_path_rec_data& record) {
    WirePath wire{};
    std::memcpy(&wire, record.path_rec, sizeof(wire));
    sa_path_rec path = unpack(wire);
    {
        const MutexGuard held(context.mutex);
        if (const int error = context.cm_id->device != nullptr ? rdma_set_ib_path(context.cm_id, &path) : -EINVAL) {
            return error;
        }
    }
    rdma_cm_event event;
    std::memset(&event, 0, sizeof(event));
    event.event = RDMA_CM_EVENT_ROUTE_RESOLVED;
    rdma_lock_handler(context.cm_id);
    const int error = ucma_event_handler(context.cm_id, &event);
    rdma_unlock_handler(context.cm_id);
    return error;
}

/// Of several records it takes the first that serves both ways.
[[gnu::noinline]] int ucma_set_ib_path(Context& context, Value records) {
    ib_path_rec_data record{};
    if (records.size() % sizeof(record) != 0) {
        return -EINVAL;
    }
    for (; !records.empty(); records = records.subspan(sizeof(record))) {
        std::memcpy(&record, records.data(), sizeof(record));
        if (record.flags == (IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL)) {
            return adopt_path(context, record);
        }
    }
    return -EINVAL;
}

int set_option(Context& context, const rdma_ucm_set_option& request, Value value) {
    if (request.level == RDMA_OPTION_ID) {
        const MutexGuard held(context.mutex);
        return set_id_option(*context.cm_id, request.optname, value);
    }
    const bool is_path = request.level == RDMA_OPTION_IB && request.optname == RDMA_OPTION_IB_PATH;
    return is_path ? ucma_set_ib_path(context, value) : -ENOSYS;
}

}  // namespace

[[gnu::noinline]] int ucma_set_option(const Command& command, const rdma_ucm_set_option& request) {
    constexpr u32 largest_kmalloc = 4U << 20U;
    if (request.optlen > largest_kmalloc) {
        return -EINVAL;
    }
    return with_context(command, request.id, [&](Context& context) {
        auto* value = static_cast<u8*>(kmalloc(request.optlen, GFP_KERNEL));
        int error = value != nullptr ? fetch(value, request.optval, request.optlen) : -ENOMEM;
        error = error != 0 ? error : set_option(context, request, {value, request.optlen});
        kfree(value);
        return error;
    });
}

}  // namespace verbsim::uapi::ucma
