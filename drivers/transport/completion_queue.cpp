// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/completion_queue.hpp"

#include "drivers/transport/adapter.hpp"

namespace verbsim::drivers::transport {

bool CompletionQueue::push(const Completion& completion) {
    if (!has_room()) {
        if (!std::exchange(overrun_, true)) {
            adapter_.raise(IB_EVENT_CQ_ERR, owner_);
        }
        return false;
    }
    bool asked = false;
    if (shared != nullptr) {
        asked = shared->push(completion);
        completion.queue_pair->release_slots(completion);
    } else {
        entries_.push() = completion;
    }
    if (asked || armed_ == Armed::for_any || (armed_ == Armed::for_solicited && completion.is_urgent())) {
        armed_ = Armed::no;
        adapter_.notify(owner_);
    }
    return true;
}

void CompletionQueue::purge(const QueuePair& queue_pair) {
    entries_.erase_if([&](const Completion& completion) { return completion.queue_pair == &queue_pair; });
}

void CompletionQueue::arm(bool solicited_only) {
    armed_ = std::max(armed_, solicited_only ? Armed::for_solicited : Armed::for_any);
}

}  // namespace verbsim::drivers::transport
