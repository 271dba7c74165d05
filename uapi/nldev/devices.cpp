// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `rdma dev`, `rdma link` and `rdma system`, and how libraries find their character devices.
#include <sys/sysmacros.h>

#include <cstdio>

#include "core/kernel/net/netdev.hpp"
#include "core/rdma/device.hpp"
#include "uapi/nldev/commands.hpp"
#include "uapi/ucma/ucma.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::uapi::nldev {
namespace {

const char* protocol_of(const ib_device& device) {
    const u32 port = rdma_start_port(&device);
    if (verbsim_port_has(&device, port, RDMA_CORE_CAP_OPA_MAD)) {
        return "opa";
    }
    if (rdma_protocol_ib(&device, port)) {
        return "ib";
    }
    if (rdma_protocol_iwarp(&device, port)) {
        return "iw";
    }
    if (rdma_protocol_roce(&device, port)) {
        return "roce";
    }
    return verbsim_port_has(&device, port, RDMA_CORE_CAP_PROT_USNIC) ? "usnic" : nullptr;
}

void fill_dev_info(Writer& out, ib_device& device) {
    out.put_device(device);
    out.put_u32(RDMA_NLDEV_ATTR_PORT_INDEX, rdma_end_port(&device));
    out.put_u64(RDMA_NLDEV_ATTR_CAP_FLAGS, device.attrs.device_cap_flags);
    std::array<char, IB_FW_VERSION_NAME_MAX + 1> firmware{};
    ib_get_device_fw_str(&device, firmware.data());
    if (firmware[0] != '\0') {
        out.put_text(RDMA_NLDEV_ATTR_FW_VERSION, firmware.data());
    }
    out.put_u64(RDMA_NLDEV_ATTR_NODE_GUID, be64toh(device.node_guid));
    out.put_u64(RDMA_NLDEV_ATTR_SYS_IMAGE_GUID, be64toh(device.attrs.sys_image_guid));
    out.put_u8(RDMA_NLDEV_ATTR_DEV_NODE_TYPE, device.node_type);
    out.put_u8(RDMA_NLDEV_ATTR_DEV_DIM, device.use_cq_dim);
    out.put_u8(name_assign_type, device.name_assign_type);
    if (const char* protocol = protocol_of(device)) {
        out.put_text(RDMA_NLDEV_ATTR_DEV_PROTOCOL, protocol);
    }
}

void fill_port_info(Writer& out, ib_device& device, u32 port) {
    out.put_device(device);
    out.put_u32(RDMA_NLDEV_ATTR_PORT_INDEX, port);
    ib_port_attr attr{};
    out.note(ib_query_port(&device, port, &attr));
    if (rdma_protocol_ib(&device, port)) {
        out.put_u64(RDMA_NLDEV_ATTR_CAP_FLAGS, attr.port_cap_flags | u64{attr.port_cap_flags2} << 32U);
        out.put_u64(RDMA_NLDEV_ATTR_SUBNET_PREFIX, attr.subnet_prefix);
        out.put_u32(RDMA_NLDEV_ATTR_LID, attr.lid);
        out.put_u32(RDMA_NLDEV_ATTR_SM_LID, attr.sm_lid);
        out.put_u8(RDMA_NLDEV_ATTR_LMC, attr.lmc);
    }
    out.put_u8(RDMA_NLDEV_ATTR_PORT_STATE, attr.state);
    out.put_u8(RDMA_NLDEV_ATTR_PORT_PHYS_STATE, attr.phys_state);
    if (net_device* interface = ib_device_get_netdev(&device, port)) {
        out.put_u32(RDMA_NLDEV_ATTR_NDEV_INDEX, static_cast<u32>(interface->ifindex));
        out.put_text(RDMA_NLDEV_ATTR_NDEV_NAME, interface->name);
        dev_put(interface);
    }
}

/// Cut to fit, as `nla_strscpy` does.
template <std::size_t Bytes>
std::array<char, Bytes> copy_of(const char* text) {
    std::array<char, Bytes> copy{};
    std::string_view(text).copy(copy.data(), Bytes - 1);
    return copy;
}

void put_character_device(Writer& out, unsigned major, unsigned minor, unsigned abi_version, const char* name) {
    out.put_u64(RDMA_NLDEV_ATTR_CHARDEV, makedev(major, minor));
    out.put_u64(RDMA_NLDEV_ATTR_CHARDEV_ABI, abi_version);
    out.put_text(RDMA_NLDEV_ATTR_CHARDEV_NAME, name);
}

void put_uverbs_device(Writer& out, const ib_device& device, bool names_port) {
    const auto node = uverbs::node_of(device);
    if (!node || names_port) {
        out.note(node ? -EINVAL : -EOPNOTSUPP);
        return;
    }
    if (node->driver_id) {
        out.put_u32(RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID, *node->driver_id);
    }
    std::array<char, 24> name{};
    std::snprintf(name.data(), name.size(), "uverbs%d", node->number);
    put_character_device(out, node->major, node->minor, node->abi_version, name.data());
}

}  // namespace

int nldev_get_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    const DeviceReference device = request.device();
    return device ? answer(request, RDMA_NLDEV_CMD_GET, [&](Writer& out) { fill_dev_info(out, *device); }) : -EINVAL;
}

int nldev_get_dumpit(sk_buff* skb, NetlinkCallback* callback) {
    return dump_each_device(*skb, *callback, fill_dev_info);
}

int nldev_set_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::strict);
    const DeviceReference device = request.device();
    if (!device) {
        return -EINVAL;
    }
    if (const char* name = request.text(RDMA_NLDEV_ATTR_DEV_NAME)) {
        return *name != '\0' ? rdma::rename_device(*device, copy_of<IB_DEVICE_NAME_MAX>(name).data()) : -EINVAL;
    }
    if (request.has(RDMA_NLDEV_NET_NS_FD)) {
        // The machine has one namespace.
        return -EOPNOTSUPP;
    }
    if (const auto moderation = request.number(RDMA_NLDEV_ATTR_DEV_DIM)) {
        if (*moderation > 1) {
            return -EINVAL;
        }
        device->use_cq_dim = *moderation & 1U;
    }
    return 0;
}

int nldev_port_get_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    const DeviceReference device = request.device();
    const auto port = device ? request.port(*device) : std::nullopt;
    // Linux answers with the type of GET, not of PORT_GET.
    return port ? answer(request, RDMA_NLDEV_CMD_GET, [&](Writer& out) { fill_port_info(out, *device, *port); })
                : -EINVAL;
}

int nldev_port_get_dumpit(sk_buff* skb, NetlinkCallback* callback) {
    const Request request(*callback);
    const DeviceReference device = request.device();
    if (!device) {
        return -EINVAL;
    }
    long& done = callback->args[0];
    for (u32 port = rdma_start_port(device.get()) + static_cast<u32>(done); port <= rdma_end_port(device.get());
         ++port, ++done) {
        if (put_message(*skb, request, RDMA_NLDEV_CMD_PORT_GET, NLM_F_MULTI,
                        [&](Writer& out) { fill_port_info(out, *device, port); }) != 0) {
            break;
        }
    }
    return static_cast<int>(skb->len);
}

int nldev_newlink(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::strict);
    const char* whole_name = request.text(RDMA_NLDEV_ATTR_DEV_NAME);
    const char* type = request.text(RDMA_NLDEV_ATTR_LINK_TYPE);
    const char* interface_name = request.text(RDMA_NLDEV_ATTR_NDEV_NAME);
    if (whole_name == nullptr || type == nullptr || interface_name == nullptr) {
        return -EINVAL;
    }
    const auto name = copy_of<IB_DEVICE_NAME_MAX>(whole_name);
    if (name[0] == '\0' || std::strchr(name.data(), '%') != nullptr) {
        return -EINVAL;
    }
    net_device* interface = dev_get_by_name(kernel::initial_net(), copy_of<IFNAMSIZ>(interface_name).data());
    if (interface == nullptr) {
        return -ENODEV;
    }
    const auto& settings = arena::part<Settings>();
    int error = -EINVAL;
    if (!rdma::add_link_of_type(type, name.data(), *interface, error) && settings.link_maker != nullptr) {
        error = settings.link_maker(type, name.data(), *interface);
    }
    dev_put(interface);
    return error;
}

int nldev_dellink(sk_buff* skb, nlmsghdr* header) {
    DeviceReference device = Request(*skb, *header, Validation::strict).device();
    if (!device || (device->attrs.kernel_cap_flags & IBK_ALLOW_USER_UNREG) == 0) {
        return -EINVAL;
    }
    ib_unregister_device_and_put(device.release());
    return 0;
}

int nldev_newdev(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::strict);
    // No device has sub-devices.
    return request.has(RDMA_NLDEV_ATTR_DEV_NAME) && request.has(device_type) && request.device() ? -EOPNOTSUPP
                                                                                                 : -EINVAL;
}

int nldev_deldev(sk_buff* skb, nlmsghdr* header) {
    return Request(*skb, *header, Validation::strict).device() ? -EOPNOTSUPP : -EINVAL;
}

int nldev_get_chardev(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    if (!request.has(RDMA_NLDEV_ATTR_CHARDEV_TYPE)) {
        return -EINVAL;
    }
    const std::string_view client = request.text(RDMA_NLDEV_ATTR_CHARDEV_TYPE);
    const DeviceReference device = request.device();
    const bool names_port = request.has(RDMA_NLDEV_ATTR_PORT_INDEX);
    if (device ? names_port && !request.port(*device) : names_port || request.has(RDMA_NLDEV_ATTR_DEV_INDEX)) {
        return -EINVAL;
    }
    return answer(request, RDMA_NLDEV_CMD_GET_CHARDEV, [&](Writer& out) {
        if (device && client == "uverbs") {
            put_uverbs_device(out, *device, names_port);
        } else if (!device && client == "rdma_cm") {
            put_character_device(out, ucma::device_major, ucma::device_minor, ucma::abi_version, "rdma_cm");
        } else {
            out.note(-EOPNOTSUPP);
        }
    });
}

int nldev_sys_get_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    if (request.error() != 0) {
        return request.error();
    }
    return answer(request, RDMA_NLDEV_CMD_SYS_GET, [](Writer& out) {
        const auto& settings = arena::part<Settings>();
        out.put_u8(RDMA_NLDEV_SYS_ATTR_NETNS_MODE, settings.shares_namespaces ? 1 : 0);
        out.put_u8(privileged_qkey_mode, settings.privileged_qkey ? 1 : 0);
        out.put_u8(monitor_mode, 0);
        // A region follows the addresses of the process that registered it, whatever a child does.
        out.put_u8(RDMA_NLDEV_SYS_ATTR_COPY_ON_FORK, 1);
    });
}

int nldev_set_sys_set_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::strict);
    auto& settings = arena::part<Settings>();
    const bool for_namespaces = request.has(RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
    const auto value = request.number(for_namespaces ? u16{RDMA_NLDEV_SYS_ATTR_NETNS_MODE} : u16{privileged_qkey_mode});
    if (!value || *value > 1) {
        return -EINVAL;
    }
    (for_namespaces ? settings.shares_namespaces : settings.privileged_qkey) = *value != 0;
    return 0;
}

}  // namespace verbsim::uapi::nldev
