// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// What a mock device can do, and where it departs from the verbs specification. The defaults are plain `roce`.
namespace verbsim::drivers {

enum class Transport : std::uint8_t { roce, iwarp };

struct Capabilities {
    bool rc = true;
    bool uc = true;
    bool ud = true;
    bool srq = true;
    bool srq_resize = true;
    bool cq_resize = true;
    bool multicast = true;
    /// SEND and RDMA WRITE with immediate data.
    bool immediate = true;
    bool atomics = true;
    bool atomic_write = true;
    bool flush_global = true;
    bool flush_persistent = true;
    /// IB_DEVICE_MEM_MGT_EXTENSIONS: fast registration, local invalidate and SEND with invalidate.
    bool fast_registration = true;
    bool read_with_invalidate = true;
    /// IB_WR_LOCAL_INV on a UC QP.
    bool uc_local_invalidate = true;
    bool memory_windows = true;
    /// IB_ACCESS_ZERO_BASED and IB_ACCESS_HUGETLB on a user MR.
    bool zero_based_mr = true;
    /// The SQD state.
    bool sq_drain = true;
    /// IB_DEVICE_AUTO_PATH_MIG: IB_QP_PATH_MIG_STATE is accepted. ib_core refuses an alternate path on RoCE.
    bool path_migration = true;
    /// An unplug takes the device from the processes that have it open. Without this, it waits for them to close it.
    bool disassociation = true;
};

struct Limits {
    std::uint32_t max_qp = 1048560;
    std::uint32_t max_qp_wr = 32768;
    std::uint32_t max_send_sge = 32;
    std::uint32_t max_recv_sge = 32;
    std::uint32_t max_sge_rd = 32;
    std::uint32_t max_inline_data = 512;
    std::uint32_t max_cq = 1048576;
    std::uint32_t max_cqe = 32767;
    std::uint32_t max_mr = 524287;
    std::uint32_t max_mw = 524287;
    std::uint32_t max_pd = 1048576;
    std::uint32_t max_ah = 32767;
    std::uint32_t max_srq = 917503;
    std::uint32_t max_srq_wr = 32768;
    std::uint32_t max_srq_sge = 27;
    std::uint32_t max_qp_rd_atom = 128;
    std::uint32_t max_qp_init_rd_atom = 128;
    std::uint32_t max_mcast_grp = 8192;
    std::uint32_t max_mcast_qp_attach = 56;
    std::uint32_t max_fast_reg_page_list_len = 512;
    std::uint32_t max_msg_sz = 0x80000000;
    /// In bytes: a power of two from 256 to 4096.
    std::uint32_t max_mtu = 4096;
    std::uint32_t gid_tbl_len = 16;
    std::uint32_t num_comp_vectors = 2;
    std::uint32_t vendor_id = 0xffffff;
    std::uint32_t vendor_part_id = 0;
};

/// What `ib_post_send` does with an opcode that the QP's type lacks, such as an RDMA WRITE on a UD QP.
enum class BadOpcode : std::uint8_t {
    /// It fails with EINVAL.
    refuse,
    /// It succeeds. The request completes with IB_WC_LOC_QP_OP_ERR, or is flushed.
    complete_in_error,
};

/// What `ib_modify_qp` does with IB_QP_CUR_STATE.
enum class CurState : std::uint8_t {
    /// The transition is checked from the state that the caller claims.
    believe,
    /// A claim that differs from the driver's own record fails with EINVAL.
    compare,
};

/// What `ib_poll_cq` puts in a field of `ib_wc` that the specification leaves undefined for that completion.
enum class Undefined : std::uint8_t {
    zero,
    /// The value that it would have if it were defined, such as a SEND's length.
    fill,
    /// Whatever the caller's array held.
    untouched,
    /// Bytes of 0xa5.
    poison,
};

struct Quirks {
    BadOpcode bad_opcode = BadOpcode::refuse;
    /// Such a request, once it is in the queue, completes with IB_WC_WR_FLUSH_ERR in place of IB_WC_LOC_QP_OP_ERR.
    bool bad_opcode_is_flushed = false;
    /// The driver has `drain_sq` and `drain_rq` ops, which work on every QP type.
    bool own_drain = false;
    CurState cur_state = CurState::believe;
    /// `ib_modify_qp` without IB_QP_STATE skips the state table.
    bool stateless_modify_unchecked = false;
    /// RESET to RESET fails with EINVAL.
    bool refuse_reset_to_reset = false;

    /// `byte_len` in the successful completion of a send request other than a READ or an atomic.
    Undefined send_byte_len = Undefined::zero;
    /// `opcode` in a failed or flushed completion.
    Undefined error_opcode = Undefined::zero;
    /// Every other undefined field.
    Undefined other_fields = Undefined::zero;
    /// IB_WC_GRH is set on RC and UC receives too.
    bool grh_flag_when_connected = false;
    /// IB_WC_WITH_IMM is set on the sender's completion too.
    bool imm_flag_on_send = false;
    /// A process is given the kernel's IB_WC_WITH_INVALIDATE, whose value it knows as IBV_WC_IP_CSUM_OK.
    bool kernel_invalidate_flag = false;

    /// A receive buffer that is too short gives IB_WC_LOC_QP_OP_ERR, and IB_WC_REM_OP_ERR to an RC sender, in place
    /// of IB_WC_LOC_LEN_ERR and IB_WC_REM_INV_REQ_ERR.
    bool short_receive_is_op_error = false;
    /// A datagram that is too long for the next receive buffer is dropped with no completion.
    bool short_ud_receive_drops = false;
    /// A datagram longer than the MTU completes successfully and is not sent.
    bool oversize_ud_send_succeeds = false;
    /// A failed send takes a UC or UD QP to ERR, not SQE.
    bool no_sqe_state = false;
    /// A failed completion takes a QP to ERR without IB_EVENT_QP_ACCESS_ERR, IB_EVENT_QP_REQ_ERR or IB_EVENT_QP_FATAL.
    bool no_qp_error_events = false;
    /// The responder checks an MR's access rights and ignores `qp_access_flags`.
    bool ignore_qp_access_flags = false;
    /// A work queue holds one less than the next power of two above what was asked.
    bool round_up_queues = false;
    /// `ib_post_send` before RTS and `ib_post_recv` in RESET succeed, and the request waits.
    bool post_in_any_state = false;
    /// The buffer of an RDMA READ needs IB_ACCESS_REMOTE_WRITE, as on iWARP hardware and unlike on siw.
    bool read_sink_needs_remote_write = false;
    /// A request keeps its place in its work queue until its completion, or a later one of that queue, is polled.
    bool slots_held_until_polled = false;
    /// IB_ACCESS_FLUSH_PERSISTENT fails with EINVAL, as it does on ordinary memory where the driver looks.
    bool no_persistent_memory = false;
    /// It is a software device, which follows a kernel pointer whether or not that was mapped for it.
    bool virtual_dma = false;
};

/// The part of a profile that a device keeps. It owns no memory.
struct Traits {
    /// `iwarp` also brings iWARP's rules: its QP states, and no RNR retry.
    Transport transport = Transport::roce;
    /// An iWARP device asks the port mapper for its ports.
    bool port_mapping = false;
    Capabilities capabilities;
    Limits limits;
    Quirks quirks;
};

struct Profile : Traits {
    std::string name = "roce";
    std::string summary = "a RoCE v2 device that follows the verbs specification";
    /// The conformance cases that the modelled hardware fails.
    std::vector<std::string> known_failures;
};

}  // namespace verbsim::drivers
