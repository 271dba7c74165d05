// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "drivers/transport/ring.hpp"
#include "drivers/transport/shared_queue.hpp"

namespace verbsim::drivers::transport {

class Adapter;

/// Use it under the adapter's Guard.
class CompletionQueue {
public:
    /// `owner` is what the adapter's hooks are given.
    CompletionQueue(Adapter& adapter, void* owner, std::uint32_t depth)
        : adapter_(adapter), owner_(owner), depth_(depth) {}

    /// False for an overrun. The queue is then broken for good: it keeps what it holds and takes no more.
    bool push(const Completion& completion);
    /// The same for what `make()` gives. It is built in its place, since copying it there stalls the processor.
    template <class Make>
    bool push_made(Make make) {
        if (shared != nullptr || armed_ != Armed::no || !has_room()) {
            return push(make());
        }
        new (&entries_.push()) Completion(make());
        return true;
    }
    /// False if it is empty.
    inline bool pop(Completion& completion);
    /// The same in two steps, for a queue that is not empty. queue_pair.hpp defines both `pop`s.
    const Completion& front() { return entries_.front(); }
    inline void pop();
    /// Removes a QP's completions.
    void purge(const QueuePair& queue_pair);

    /// Asks for one notification, of the next completion to be added, or of the next solicited or failed one.
    void arm(bool solicited_only);
    void resize(std::uint32_t depth) { depth_ = depth; }
    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    [[nodiscard]] bool has_room() const {
        return !overrun_ && (shared != nullptr ? shared->has_room() : entries_.size() < depth_);
    }

    /// If set, completions go there and not here.
    SharedCompletions* shared = nullptr;

private:
    enum class Armed : std::uint8_t { no, for_solicited, for_any };

    Adapter& adapter_;
    void* owner_;
    std::uint32_t depth_;
    Armed armed_ = Armed::no;
    bool overrun_ = false;
    Ring<Completion> entries_;
};

}  // namespace verbsim::drivers::transport
