// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/rcu.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

bool is_gone(const RcuCallbacks::Callback& callback) {
    return (callback.head != nullptr && check::is_gone(callback.head)) ||
           (callback.function != nullptr && check::is_gone(reinterpret_cast<const void*>(callback.function)));
}

}  // namespace

bool RcuCallbacks::add(const Callback& callback) {
    if (callback.head != nullptr) {
        if (!heads_.emplace(callback.head, true).second) {
            check::report(callback.memory != nullptr ? Kind::double_free : Kind::warning,
                          "This rcu_head is queued a second time while it still waits for a grace period.",
                          callback.call);
            return false;
        }
        *callback.head = {nullptr, callback.function};
        check::activate(callback.head, "a queued rcu_head", reinterpret_cast<const void*>(callback.function),
                        callback.call);
    }
    if (callback.memory != nullptr) {
        check::account_for_block(callback.memory);
    }
    list_.push_back(callback);
    ++added_;
    return true;
}

Call RcuCallbacks::next_call() const {
    const Callback& next = list_.front();
    return next.function != nullptr ? call_into("rcu_do_batch", next.function) : next.call;
}

void RcuCallbacks::invoke_next(Guard& guard) {
    const Call call = next_call();
    const Callback callback = list_.front();
    list_.pop_front();
    if (callback.head != nullptr) {
        heads_.erase(callback.head);
        check::deactivate(callback.head);
    }
    if (is_gone(callback)) {
        return;
    }
    guard.unlock();
    if (callback.function != nullptr) {
        const CallbackFrame frame;
        callback.function(callback.head);
        frame.check_return("returns from an RCU callback", call);
    } else if (callback.memory != nullptr) {
        release(callback.memory, call);
    }
    guard.lock();
}

}  // namespace verbsim::kernel
