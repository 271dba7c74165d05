// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <string_view>

/// What `repro` says under the table of each question about the verbs.
namespace verbsim::sim {

inline constexpr std::array<std::string_view, 2> drain_ud_answer{
    "In Linux 6.12, only if the driver helps. ib_drain_sq() moves the QP to ERR, posts an empty RDMA WRITE as a marker "
    "and waits for it to be flushed. A UD QP has no RDMA WRITE, so rxe and hns refuse the marker with -EINVAL; the "
    "core warns, once in a boot, and returns with sends outstanding. mlx4 has a drain_sq of its own.",
    "The fix posts an empty SEND. On UD that needs an address handle even though it is never sent, so the core makes "
    "one for the QP's own port and destroys it afterwards.",
};

inline constexpr std::array<std::string_view, 3> cur_state_answer{
    "A QP can change state by itself: a failed send takes a UD or UC QP from RTS to SQE, while a driver that remembers "
    "only the last modify still has RTS. IB_QP_CUR_STATE lets the consumer say which state to start from, so that SQE "
    "to RTS is carried out. The state table allows it only on the way to RTS.",
    "mlx4, mlx5 and rxe believe the caller, and check the transition from the claimed state. That is why RTR to RTS "
    "can be repeated on a QP in RTS; rxe even applies the new sq_psn to the live QP. hns compares the claim with its "
    "own state, and gives -EINVAL.",
    "rxe and hns never enter SQE. There a failed send ends in ERR, and the way back is through RESET.",
};

inline constexpr std::array<std::string_view, 2> byte_len_answer{
    "No. The verbs specification defines byte_len for receives, RDMA READs and atomics. rxe fills it in for a SEND "
    "too, while mlx4, mlx5 and hns leave the field as it was, so a consumer that reads it works on rxe and breaks on "
    "hardware. A man-page patch that called it undefined for a SEND was withdrawn as specific to mlx4.",
    "Keep the length with the request. To find such a consumer, run it with --device strict, which poisons every "
    "undefined field.",
};

inline constexpr std::array<std::string_view, 3> flush_caps_answer{
    "Only on a device with the matching capability. uverbs calls ib_check_mr_access() before the driver's reg_user_mr, "
    "and it gives -EOPNOTSUPP for IB_ACCESS_FLUSH_GLOBAL without IB_DEVICE_FLUSH_GLOBAL, and for "
    "IB_ACCESS_FLUSH_PERSISTENT without IB_DEVICE_FLUSH_PERSISTENT.",
    "The first proposal had one bit, IB_DEVICE_RDMA_FLUSH, and gave -EINVAL. Linux merged the two bits and "
    "-EOPNOTSUPP, and verbsim follows Linux.",
    "A driver can still refuse after this check: rxe gives -EINVAL for FLUSH_PERSISTENT on memory that is not "
    "persistent. The kernel's own ib_reg_user_mr() skips the check.",
};

}  // namespace verbsim::sim
