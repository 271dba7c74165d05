// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/nldev/message.hpp"

#include "core/abi/netdev.h"
#include "core/rdma/device.hpp"

namespace verbsim::uapi::nldev {
namespace {

using kernel::AttributePolicy;
using Type = kernel::AttributeType;

constexpr u16 longest_client_name = 32;

constexpr std::array<AttributePolicy, attribute_count> make_policies() {
    std::array<AttributePolicy, attribute_count> policies{};
    const auto give = [&](AttributePolicy policy, std::initializer_list<unsigned> attributes) {
        for (const unsigned attribute : attributes) {
            policies.at(attribute) = policy;
        }
    };
    // clang-format off
    give({Type::u8}, {
        RDMA_NLDEV_ATTR_DEV_DIM, RDMA_NLDEV_ATTR_DEV_NODE_TYPE, RDMA_NLDEV_ATTR_DRIVER_PRINT_TYPE, RDMA_NLDEV_ATTR_LMC,
        RDMA_NLDEV_ATTR_PORT_PHYS_STATE, RDMA_NLDEV_ATTR_PORT_STATE, RDMA_NLDEV_ATTR_RES_PATH_MIG_STATE,
        RDMA_NLDEV_ATTR_RES_POLL_CTX, RDMA_NLDEV_ATTR_RES_STATE, RDMA_NLDEV_ATTR_RES_TYPE,
        RDMA_NLDEV_SYS_ATTR_NETNS_MODE, RDMA_NLDEV_SYS_ATTR_COPY_ON_FORK, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC,
        privileged_qkey_mode, driver_details, device_type, name_assign_type, event_type});
    give({Type::u32}, {
        RDMA_NLDEV_ATTR_DEV_INDEX, RDMA_NLDEV_ATTR_PORT_INDEX, RDMA_NLDEV_ATTR_NDEV_INDEX, RDMA_NLDEV_ATTR_LID,
        RDMA_NLDEV_ATTR_SM_LID, RDMA_NLDEV_ATTR_DRIVER_S32, RDMA_NLDEV_ATTR_DRIVER_U32, RDMA_NLDEV_ATTR_RES_CM_IDN,
        RDMA_NLDEV_ATTR_RES_CQE, RDMA_NLDEV_ATTR_RES_CQN, RDMA_NLDEV_ATTR_RES_CTXN, RDMA_NLDEV_ATTR_RES_LKEY,
        RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY, RDMA_NLDEV_ATTR_RES_LQPN, RDMA_NLDEV_ATTR_RES_MRN, RDMA_NLDEV_ATTR_RES_PDN,
        RDMA_NLDEV_ATTR_RES_PID, RDMA_NLDEV_ATTR_RES_PS, RDMA_NLDEV_ATTR_RES_RKEY, RDMA_NLDEV_ATTR_RES_RQPN,
        RDMA_NLDEV_ATTR_RES_RQ_PSN, RDMA_NLDEV_ATTR_RES_SQ_PSN, RDMA_NLDEV_ATTR_RES_UNSAFE_GLOBAL_RKEY,
        RDMA_NLDEV_ATTR_RES_SRQN, RDMA_NLDEV_ATTR_MIN_RANGE, RDMA_NLDEV_ATTR_MAX_RANGE,
        RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, RDMA_NLDEV_ATTR_STAT_MODE, RDMA_NLDEV_ATTR_STAT_RES,
        RDMA_NLDEV_ATTR_STAT_COUNTER_ID, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_INDEX, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID,
        RDMA_NLDEV_NET_NS_FD});
    give({Type::u64}, {
        RDMA_NLDEV_ATTR_CHARDEV, RDMA_NLDEV_ATTR_CHARDEV_ABI, RDMA_NLDEV_ATTR_DRIVER_S64, RDMA_NLDEV_ATTR_DRIVER_U64,
        RDMA_NLDEV_ATTR_NODE_GUID, RDMA_NLDEV_ATTR_SYS_IMAGE_GUID, RDMA_NLDEV_ATTR_SUBNET_PREFIX,
        RDMA_NLDEV_ATTR_RES_IOVA, RDMA_NLDEV_ATTR_RES_MRLEN, RDMA_NLDEV_ATTR_RES_USECNT,
        RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE});
    give({Type::nested}, {
        RDMA_NLDEV_ATTR_DRIVER, RDMA_NLDEV_ATTR_DRIVER_ENTRY, RDMA_NLDEV_ATTR_RES_CM_ID,
        RDMA_NLDEV_ATTR_RES_CM_ID_ENTRY, RDMA_NLDEV_ATTR_RES_CQ, RDMA_NLDEV_ATTR_RES_CQ_ENTRY, RDMA_NLDEV_ATTR_RES_CTX,
        RDMA_NLDEV_ATTR_RES_CTX_ENTRY, RDMA_NLDEV_ATTR_RES_MR, RDMA_NLDEV_ATTR_RES_MR_ENTRY, RDMA_NLDEV_ATTR_RES_PD,
        RDMA_NLDEV_ATTR_RES_PD_ENTRY, RDMA_NLDEV_ATTR_RES_QP, RDMA_NLDEV_ATTR_RES_QP_ENTRY, RDMA_NLDEV_ATTR_RES_SRQ,
        RDMA_NLDEV_ATTR_RES_SRQ_ENTRY, RDMA_NLDEV_ATTR_RES_SUMMARY, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY,
        RDMA_NLDEV_ATTR_STAT_COUNTER, RDMA_NLDEV_ATTR_STAT_COUNTER_ENTRY, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS,
        RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY});
    // These only ever go to the user, so a request may carry them only empty.
    give({Type::nul_string, 1}, {
        RDMA_NLDEV_ATTR_CHARDEV_NAME, RDMA_NLDEV_ATTR_DEV_PROTOCOL, RDMA_NLDEV_ATTR_DRIVER_STRING,
        RDMA_NLDEV_ATTR_FW_VERSION, RDMA_NLDEV_ATTR_RES_KERN_NAME, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME,
        resource_subtype});
    // clang-format on
    give({Type::nul_string}, {RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, parent_name});
    give({Type::nul_string, IFNAMSIZ}, {RDMA_NLDEV_ATTR_LINK_TYPE, RDMA_NLDEV_ATTR_NDEV_NAME});
    give({Type::nul_string, IB_DEVICE_NAME_MAX}, {RDMA_NLDEV_ATTR_DEV_NAME});
    give({Type::nul_string, longest_client_name}, {RDMA_NLDEV_ATTR_CHARDEV_TYPE});
    give({Type::unspecified, sizeof(sockaddr_storage)}, {RDMA_NLDEV_ATTR_RES_SRC_ADDR, RDMA_NLDEV_ATTR_RES_DST_ADDR});
    give({Type::binary}, {RDMA_NLDEV_ATTR_RES_RAW});
    return policies;
}

constexpr auto policies = make_policies();

}  // namespace

Request::Request(sk_buff& skb, const nlmsghdr& header, Validation validation)
    : skb(skb),
      header(header),
      error_(kernel::nla_parse(attributes_, kernel::nlmsg_payload(header), policies, validation)) {
    if (error_ != 0) {
        attributes_.fill(nullptr);
    }
}

std::optional<u32> Request::number(u16 type) const {
    if (!has(type)) {
        return std::nullopt;
    }
    return policies[type].type == Type::u8 ? kernel::nla_get<u8>(*find(type)) : kernel::nla_get<u32>(*find(type));
}

const char* Request::text(u16 type) const {
    return has(type) ? kernel::nla_get_string(*find(type)).data() : nullptr;
}

DeviceReference Request::device() const {
    const auto index = number(RDMA_NLDEV_ATTR_DEV_INDEX);
    return index ? rdma::ib_device_get_by_index(*index) : DeviceReference();
}

std::optional<u32> Request::port(const ib_device& device) const {
    const auto port = number(RDMA_NLDEV_ATTR_PORT_INDEX);
    return port && rdma_is_port_valid(&device, *port) ? port : std::nullopt;
}

void Writer::put_device(const ib_device& device) {
    put_u32(RDMA_NLDEV_ATTR_DEV_INDEX, device.index);
    put_text(RDMA_NLDEV_ATTR_DEV_NAME, device.name);
}

int dump_each_device(sk_buff& skb, kernel::NetlinkCallback& callback, void (*fill)(Writer&, ib_device&)) {
    const Request request(callback);
    long& next_index = callback.args[0];
    const rdma::DevicesHeld held;
    for (ib_device* device : rdma::registered_devices()) {
        if (device->index < next_index) {
            continue;
        }
        if (put_message(skb, request, request.command(), NLM_F_MULTI, [&](Writer& out) { fill(out, *device); }) != 0) {
            break;
        }
        next_index = device->index + 1L;
    }
    return static_cast<int>(skb.len);
}

}  // namespace verbsim::uapi::nldev
