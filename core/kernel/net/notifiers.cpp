// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The netdevice and inetaddr notifier chains.
#include <fmt/core.h>

#include "core/abi/rtnetlink.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/net/interfaces.hpp"

namespace verbsim::kernel {
namespace {

int error_of(int verdict) {
    verdict &= ~NOTIFY_STOP_MASK;
    return verdict > NOTIFY_OK ? NOTIFY_OK - verdict : 0;
}

int call_chain(notifier_block* block, netdev_cmd event, void* data) {
    int verdict = NOTIFY_DONE;
    while (block != nullptr && (verdict & NOTIFY_STOP_MASK) == 0) {
        notifier_block* next = block->next;
        if (!check::is_gone(block) && !check::is_gone(reinterpret_cast<const void*>(block->notifier_call))) {
            verdict = block->notifier_call(block, event, data);
        }
        block = next;
    }
    return error_of(verdict);
}

int link(notifier_block** chain, notifier_block* block, Call call) {
    check::use(block, call);
    for (; *chain != nullptr && (*chain)->priority >= block->priority; chain = &(*chain)->next) {
        if (*chain == block) {
            check::report(Kind::warning, "This notifier is registered already.", call);
            return -EEXIST;
        }
    }
    block->next = std::exchange(*chain, block);
    check::activate(block, "a registered notifier", reinterpret_cast<const void*>(block->notifier_call), call);
    return 0;
}

int unlink(notifier_block** chain, notifier_block* block) {
    while (*chain != nullptr && *chain != block) {
        chain = &(*chain)->next;
    }
    if (*chain == nullptr) {
        return -ENOENT;
    }
    *chain = block->next;
    check::deactivate(block);
    return 0;
}

int tell(notifier_block* block, netdev_cmd event, net_device* device) {
    netdev_notifier_info info{device, nullptr};
    return error_of(block->notifier_call(block, event, &info));
}

/// To a notifier that leaves, each interface before `end` seems to go away.
void say_farewell(notifier_block* block, const net_device* end) {
    for (net_device* device = first_net_device(nullptr); device != end; device = next_net_device(device)) {
        if ((device->flags & interface_up) != 0) {
            tell(block, NETDEV_GOING_DOWN, device);
            tell(block, NETDEV_DOWN, device);
        }
        tell(block, NETDEV_UNREGISTER, device);
    }
}

/// To one that arrives, each seems new.
int introduce(notifier_block* block) {
    for (net_device* device = first_net_device(nullptr); device != nullptr; device = next_net_device(device)) {
        if (const int error = tell(block, NETDEV_REGISTER, device); error != 0) {
            say_farewell(block, device);
            return error;
        }
        if ((device->flags & interface_up) != 0) {
            tell(block, NETDEV_UP, device);
        }
    }
    return 0;
}

void tell_watcher(net_device* interface, AddressChange change) {
    if (const auto watcher = interfaces().address_watcher.load(); watcher != nullptr) {
        watcher(interface, change);
    }
}

template <class Body>
int exclusively(rw_semaphore& lock, Call call, Body body) {
    lock_sleeping(&lock, {}, Sleep::uninterruptible, call);
    const int result = body();
    unlock_sleeping(&lock, check::Mode::exclusive, call);
    return result;
}

}  // namespace

void watch_addresses(AddressWatcher watcher) {
    interfaces().address_watcher = watcher;
}

void expect_rtnl(Call call) {
    if (rtnl_is_locked() == 0) {
        check::report(Kind::warning, fmt::format("RTNL: assertion failed in {}().", call.function), call);
    }
}

int notify_of_device(netdev_cmd event, net_device* device) {
    netdev_notifier_info info{device, nullptr};
    if (event == NETDEV_REGISTER || event == NETDEV_UP || event == NETDEV_CHANGEADDR || event == NETDEV_UNREGISTER) {
        tell_watcher(device, AddressChange::of_interface);
    }
    return call_chain(interfaces().device_chain, event, &info);
}

void notify_of_address(netdev_cmd event, in_ifaddr* address) {
    Interfaces& state = interfaces();
    down_read(&state.address_chain_lock);
    tell_watcher(address->ifa_dev->dev, AddressChange::of_ip_address);
    call_chain(state.address_chain, event, address);
    up_read(&state.address_chain_lock);
}

extern "C" {

int register_netdevice_notifier(notifier_block* block) {
    const Call call = caller();
    Interfaces& state = interfaces();
    return exclusively(state.pernet_lock, call, [&] {
        rtnl_lock();
        int error = link(&state.device_chain, block, call);
        if (error == 0) {
            error = introduce(block);
            if (error != 0) {
                unlink(&state.device_chain, block);
            }
        }
        rtnl_unlock();
        return error;
    });
}

int unregister_netdevice_notifier(notifier_block* block) {
    Interfaces& state = interfaces();
    return exclusively(state.pernet_lock, caller(), [&] {
        rtnl_lock();
        const int error = unlink(&state.device_chain, block);
        if (error == 0) {
            say_farewell(block, nullptr);
        }
        rtnl_unlock();
        return error;
    });
}

int register_inetaddr_notifier(notifier_block* block) {
    const Call call = caller();
    Interfaces& state = interfaces();
    return exclusively(state.address_chain_lock, call, [&] { return link(&state.address_chain, block, call); });
}

int unregister_inetaddr_notifier(notifier_block* block) {
    Interfaces& state = interfaces();
    return exclusively(state.address_chain_lock, caller(), [&] { return unlink(&state.address_chain, block); });
}

const char* netdev_cmd_to_name(netdev_cmd event) {
    static constexpr std::array names{"NETDEV_UP",
                                      "NETDEV_DOWN",
                                      "NETDEV_REBOOT",
                                      "NETDEV_CHANGE",
                                      "NETDEV_REGISTER",
                                      "NETDEV_UNREGISTER",
                                      "NETDEV_CHANGEMTU",
                                      "NETDEV_CHANGEADDR",
                                      "NETDEV_PRE_CHANGEADDR",
                                      "NETDEV_GOING_DOWN",
                                      "NETDEV_CHANGENAME",
                                      "NETDEV_FEAT_CHANGE",
                                      "NETDEV_BONDING_FAILOVER",
                                      "NETDEV_PRE_UP",
                                      "NETDEV_PRE_TYPE_CHANGE",
                                      "NETDEV_POST_TYPE_CHANGE",
                                      "NETDEV_POST_INIT",
                                      "NETDEV_PRE_UNINIT",
                                      "NETDEV_RELEASE",
                                      "NETDEV_NOTIFY_PEERS",
                                      "NETDEV_JOIN",
                                      "NETDEV_CHANGEUPPER",
                                      "NETDEV_RESEND_IGMP",
                                      "NETDEV_PRECHANGEMTU",
                                      "NETDEV_CHANGEINFODATA",
                                      "NETDEV_BONDING_INFO",
                                      "NETDEV_PRECHANGEUPPER",
                                      "NETDEV_CHANGELOWERSTATE"};
    const unsigned index = static_cast<unsigned>(event) - NETDEV_UP;
    return index < names.size() ? names[index] : "UNKNOWN_NETDEV_EVENT";
}

}  // extern "C"

VERBSIM_EXPORT(register_netdevice_notifier);
VERBSIM_EXPORT(unregister_netdevice_notifier);
VERBSIM_EXPORT(register_inetaddr_notifier);
VERBSIM_EXPORT(unregister_inetaddr_notifier);
VERBSIM_EXPORT(netdev_cmd_to_name);

}  // namespace verbsim::kernel
