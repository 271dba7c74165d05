// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The responder of a UD QP.
#include <array>

#include "drivers/transport/adapter.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::transport {
namespace {

constexpr std::size_t grh_bytes = 40;

}  // namespace

void on_datagram(QueuePair& queue_pair, const wire::Decoded& datagram) {
    Adapter& adapter = queue_pair.adapter;
    if (datagram.packet.qkey != queue_pair.attributes.qkey) {
        ++adapter.qkey_violations;
        return;
    }
    if (!queue_pair.take_receive()) {
        return;
    }
    const std::uint64_t length = grh_bytes + datagram.payload.size();
    if (length > queue_pair.responder.receive.length) {
        if (!adapter.traits.quirks.short_ud_receive_drops) {
            fail_receive(queue_pair, IB_WC_LOC_LEN_ERR);
        }
        return;
    }
    std::array<std::byte, grh_bytes> header{};
    std::copy_backward(datagram.ip_header.begin(), datagram.ip_header.end(), header.end());
    if (fill_receive(queue_pair, 0, header) && fill_receive(queue_pair, grh_bytes, datagram.payload)) {
        finish_receive(queue_pair, datagram.packet, length);
    } else {
        fail_receive(queue_pair, IB_WC_LOC_PROT_ERR);
    }
}

}  // namespace verbsim::drivers::transport
