// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Address vectors and address handles.
#include "uapi/uverbs/address.hpp"

#include <cstring>

#include "uapi/uverbs/interface.hpp"

namespace verbsim::uapi::uverbs {

rdma_ah_attr address_from_user(const ib_device& device, const ib_uverbs_qp_dest& given) {
    rdma_ah_attr address{.sl = given.sl,
                         .static_rate = given.static_rate,
                         .port_num = given.port_num,
                         .type = rdma_ah_find_type(&device, given.port_num)};
    rdma_ah_set_dlid(&address, given.dlid);
    rdma_ah_set_path_bits(&address, given.src_path_bits);
    if (given.is_global != 0) {
        rdma_ah_set_grh(&address, nullptr, given.flow_label, given.sgid_index, given.hop_limit, given.traffic_class);
        std::memcpy(address.grh.dgid.raw, given.dgid, sizeof(given.dgid));
    }
    return address;
}

ib_uverbs_qp_dest address_for_user(const rdma_ah_attr& address) {
    ib_uverbs_qp_dest result{.dlid = static_cast<u16>(rdma_ah_get_dlid(&address)),
                             .sl = address.sl,
                             .static_rate = address.static_rate,
                             .port_num = static_cast<u8>(address.port_num)};
    if (address.type == RDMA_AH_ATTR_TYPE_IB) {
        result.src_path_bits = address.ib.src_path_bits;
    } else if (address.type == RDMA_AH_ATTR_TYPE_OPA) {
        result.src_path_bits = address.opa.src_path_bits;
    }
    if ((address.ah_flags & IB_AH_GRH) != 0) {
        result.is_global = 1;
        result.sgid_index = address.grh.sgid_index;
        result.flow_label = address.grh.flow_label;
        result.traffic_class = address.grh.traffic_class;
        result.hop_limit = address.grh.hop_limit;
        std::memcpy(result.dgid, address.grh.dgid.raw, sizeof(result.dgid));
    }
    return result;
}

u16 short_lid(const ib_device& device, u32 port, u32 lid) {
    constexpr u32 first_multicast_lid = 0xc000;
    const bool is_opa = rdma_is_port_valid(&device, port) && verbsim_port_has(&device, port, RDMA_CORE_CAP_OPA_AH);
    return is_opa && lid >= first_multicast_lid ? 0 : static_cast<u16>(lid);
}

namespace {

ib_uverbs_qp_dest as_destination(const ib_uverbs_ah_attr& given) {
    ib_uverbs_qp_dest result{.flow_label = given.grh.flow_label,
                             .dlid = given.dlid,
                             .sgid_index = given.grh.sgid_index,
                             .hop_limit = given.grh.hop_limit,
                             .traffic_class = given.grh.traffic_class,
                             .sl = given.sl,
                             .src_path_bits = given.src_path_bits,
                             .static_rate = given.static_rate,
                             .is_global = given.is_global,
                             .port_num = given.port_num};
    std::memcpy(result.dgid, given.grh.dgid, sizeof(result.dgid));
    return result;
}

int create_ah(Command& command) {
    ib_uverbs_create_ah request{};
    Object* object = nullptr;
    if (const int error = command.read_and_create(request, ah_type, object)) {
        return error;
    }
    const ib_device& device = *command.context->device;
    if (!rdma_is_port_valid(&device, request.attr.port_num)) {
        return -EINVAL;
    }
    Held<ib_pd> pd;
    if (const int error = pd.take(command, pd_type, request.pd_handle)) {
        return error;
    }
    rdma_ah_attr address = address_from_user(device, as_destination(request.attr));
    ib_ah* ah = rdma_create_user_ah(pd.get(), &address, &command.driver_udata);
    if (IS_ERR(ah)) {
        return PTR_ERR(ah);
    }
    ah->uobject = object;
    object->user_handle = request.user_handle;
    object->object = ah;
    pd.release();
    return command.respond(ib_uverbs_create_ah_resp{static_cast<u32>(object->id)});
}

int uverbs_free_ah(Object& object, Removal /*why*/, ib_udata* udata) {
    return rdma_destroy_ah_user(static_cast<ib_ah*>(object.object), RDMA_DESTROY_AH_SLEEPABLE, udata);
}

constexpr std::array ah_commands{
    plain<ib_uverbs_create_ah, ib_uverbs_create_ah_resp>(IB_USER_VERBS_CMD_CREATE_AH, create_ah).with_udata(),
    plain<ib_uverbs_destroy_ah>(IB_USER_VERBS_CMD_DESTROY_AH, destroy_by_handle<ah_type>),
};

constexpr std::array ah_destroy_attributes{handle(UVERBS_ATTR_DESTROY_AH_HANDLE, &ah_type, Access::destroy)};
constexpr std::array ah_methods{Method{UVERBS_METHOD_AH_DESTROY, nullptr, ah_destroy_attributes}};

}  // namespace

constexpr ObjectType ah_type = object_type<Object>(
    UVERBS_OBJECT_AH, has<&ib_device_ops::create_user_ah, &ib_device_ops::destroy_ah>, uverbs_free_ah);
constexpr Interface ah_interface{&ah_type, ah_commands, ah_methods};

}  // namespace verbsim::uapi::uverbs
