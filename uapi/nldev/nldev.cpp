// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/nldev/commands.hpp"

namespace verbsim::uapi::nldev {
namespace {

constexpr unsigned new_device_command = srq_get_raw_command + 1;
constexpr unsigned delete_device_command = srq_get_raw_command + 2;

using Operations = std::array<rdma::NetlinkOperation, delete_device_command + 1>;

constexpr Operations make_operations() {
    constexpr bool admin_only = true;
    Operations table{};
    table[RDMA_NLDEV_CMD_GET] = {nldev_get_doit, nldev_get_dumpit};
    table[RDMA_NLDEV_CMD_SET] = {nldev_set_doit, nullptr, admin_only};
    table[RDMA_NLDEV_CMD_NEWLINK] = {nldev_newlink, nullptr, admin_only};
    table[RDMA_NLDEV_CMD_DELLINK] = {nldev_dellink, nullptr, admin_only};
    table[new_device_command] = {nldev_newdev, nullptr, admin_only};
    table[delete_device_command] = {nldev_deldev, nullptr, admin_only};
    table[RDMA_NLDEV_CMD_PORT_GET] = {nldev_port_get_doit, nldev_port_get_dumpit};
    table[RDMA_NLDEV_CMD_GET_CHARDEV] = {nldev_get_chardev};
    table[RDMA_NLDEV_CMD_SYS_GET] = {nldev_sys_get_doit};
    table[RDMA_NLDEV_CMD_SYS_SET] = {nldev_set_sys_set_doit, nullptr, admin_only};
    table[RDMA_NLDEV_CMD_RES_GET] = {nldev_res_get_doit, nldev_res_get_dumpit};
    for (const unsigned command :
         {RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_NLDEV_CMD_RES_MR_GET,
          RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_CMD_RES_CTX_GET, RDMA_NLDEV_CMD_RES_SRQ_GET}) {
        table.at(command) = {res_get_common_doit, res_get_common_dumpit};
    }
    for (const unsigned command : std::array<unsigned, 4>{RDMA_NLDEV_CMD_RES_QP_GET_RAW, RDMA_NLDEV_CMD_RES_CQ_GET_RAW,
                                                          RDMA_NLDEV_CMD_RES_MR_GET_RAW, srq_get_raw_command}) {
        table.at(command) = {res_get_common_doit, res_get_common_dumpit, admin_only};
    }
    table[RDMA_NLDEV_CMD_STAT_GET] = {nldev_stat_get_doit, nldev_stat_get_dumpit};
    table[RDMA_NLDEV_CMD_STAT_GET_STATUS] = {nldev_stat_get_counter_status_doit};
    table[RDMA_NLDEV_CMD_STAT_SET] = {nldev_stat_set_doit, nullptr, admin_only};
    table[RDMA_NLDEV_CMD_STAT_DEL] = {nldev_stat_del_doit, nullptr, admin_only};
    return table;
}

constexpr Operations operations = make_operations();

}  // namespace

void start() {
    rdma::rdma_nl_register(RDMA_NL_NLDEV, operations);
}

void stop() {
    rdma::rdma_nl_unregister(RDMA_NL_NLDEV);
}

void set_link_maker(LinkMaker maker) {
    arena::part<Settings>().link_maker = maker;
}

bool qkeys_are_for_everyone() {
    return arena::part<Settings>().privileged_qkey;
}

}  // namespace verbsim::uapi::nldev
