// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/call.hpp"
#include "drivers/hardware/pci.hpp"

struct net_device;

/// For the parts of verbsim that a model can build on, such as the RoCE transport. Models do not include this.
namespace verbsim::hardware {

/// Such a part, if it has a task of its own.
class Attachment {
public:
    /// Called once each, with no Guard held, in a task that may sleep: after the model's constructor, and before its
    /// destructor.
    virtual void start(Call call) = 0;
    virtual void stop(Call call) = 0;

protected:
    ~Attachment() = default;
};

/// Call it from within the model's constructor. From then on the model is entered only under a Guard on `guard`, after
/// a switch point on `transport::switch_object()`. So the attachment may call the model while it holds that Guard,
/// and the model's calls of the attachment have it held already. A device takes one attachment.
void attach(Slot& slot, Attachment& attachment, unsigned& guard);

/// The device's port on the fabric, for `fabric::listen` and `fabric::transmit`. It passes traffic while the interface
/// that the driver registered for it is up, with that interface's addresses.
const net_device& port_of(const Slot& slot);

/// A cause as `check::use` and findings take it.
Origin origin_of(const Cause& cause);

}  // namespace verbsim::hardware
