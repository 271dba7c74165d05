// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The fabric for a core that brings a network stack of its own, and so wants whole frames.
#include <cstring>

#include "core/abi/primitives.h"
#include "core/base/export.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/net/fabric.hpp"

namespace verbsim::kernel::fabric {
namespace {

struct Port {
    void (*receive)(const void* frame, unsigned size) = nullptr;
    Receiver* receiver = nullptr;
    /// Rings since the softirq last looked. One softirq at a time keeps the frames in order.
    std::atomic<unsigned> rings = 0;
};

void take_frames(void* argument) {
    auto& port = *static_cast<Port*>(argument);
    for (unsigned rings = port.rings; rings != 0; rings = port.rings -= rings) {
        FrameQueue frames = receive(*port.receiver, caller("net_rx_action"));
        while (const FramePtr frame = frames.pop()) {
            frame->finish();
            port.receive(frame->bytes().data(), static_cast<unsigned>(frame->bytes().size()));
        }
    }
}

void ring_port(void* argument) {
    if (static_cast<Port*>(argument)->rings++ == 0) {
        engine::get().spawn({"net_rx", take_frames, argument, engine::Context::softirq});
    }
}

}  // namespace

extern "C" void verbsim_fabric_attach(void (*receive)(const void* frame, unsigned size)) {
    auto& port = arena::part<Port>();
    port.receive = receive;
    port.receiver = &listen_for_the_rest(ring_port, &port, caller());
}
VERBSIM_EXPORT(verbsim_fabric_attach);

extern "C" void verbsim_fabric_send(const void* bytes, unsigned size) {
    FramePtr frame = Frame::create(size);
    std::memcpy(frame->bytes().data(), bytes, size);
    transmit(std::move(frame), caller("dev_queue_xmit"));
}
VERBSIM_EXPORT(verbsim_fabric_send);

}  // namespace verbsim::kernel::fabric
