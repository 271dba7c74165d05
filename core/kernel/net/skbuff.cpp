// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/skbuff.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <new>

#include "core/abi/slab.h"
#include "core/check/report.hpp"

namespace verbsim::kernel {

unsigned skb_truesize(std::size_t bytes) {
    constexpr std::size_t shared_info_bytes = 320;
    constexpr std::size_t smallest_buffer_bytes = 576;
    constexpr std::size_t descriptor_bytes = 256;
    const std::size_t needed = bytes + shared_info_bytes;
    return static_cast<unsigned>(descriptor_bytes +
                                 (needed <= smallest_buffer_bytes ? smallest_buffer_bytes : std::bit_ceil(needed)));
}

sk_buff* alloc_skb(std::size_t bytes, gfp_t flags) {
    auto* memory = static_cast<unsigned char*>(kmalloc(sizeof(sk_buff) + bytes, flags));
    if (memory == nullptr) {
        return nullptr;
    }
    unsigned char* buffer = memory + sizeof(sk_buff);
    return new (memory) sk_buff{.end = static_cast<unsigned>(bytes),
                                .head = buffer,
                                .data = buffer,
                                .truesize = skb_truesize(bytes),
                                .users = {1}};
}

sk_buff* skb_copy(const sk_buff& skb, gfp_t flags) {
    sk_buff* copy = alloc_skb(skb.len, flags);
    if (copy != nullptr) {
        copy->dev = skb.dev;
        std::memcpy(copy->cb, skb.cb, sizeof(skb.cb));
        skb_put_data(*copy, {skb.data, skb.len});
    }
    return copy;
}

sk_buff* skb_get(sk_buff* skb) {
    ++std::atomic_ref(skb->users.counter);
    return skb;
}

void kfree_skb(sk_buff* skb) {
    if (skb != nullptr && --std::atomic_ref(skb->users.counter) == 0) {
        kfree(skb);
    }
}

unsigned char* skb_put_zero(sk_buff& skb, std::size_t bytes) {
    if (bytes > skb_tailroom(skb)) {
        check::report_fatal(Kind::crash, "A packet grows past the end of its buffer.", caller());
    }
    unsigned char* start = skb_tail_pointer(skb);
    std::fill_n(start, bytes, 0);
    skb.tail += static_cast<unsigned>(bytes);
    skb.len += static_cast<unsigned>(bytes);
    return start;
}

void skb_put_data(sk_buff& skb, std::span<const unsigned char> bytes) {
    std::copy(bytes.begin(), bytes.end(), skb_put_zero(skb, bytes.size()));
}

void skb_pull(sk_buff& skb, std::size_t bytes) {
    const auto taken = static_cast<unsigned>(std::min<std::size_t>(bytes, skb.len));
    skb.data += taken;
    skb.len -= taken;
}

void skb_trim(sk_buff& skb, std::size_t length) {
    if (length < skb.len) {
        skb.tail -= skb.len - static_cast<unsigned>(length);
        skb.len = static_cast<unsigned>(length);
    }
}

void SkbQueue::append(sk_buff& skb) {
    skb.next = nullptr;
    (last_ != nullptr ? last_->next : first_) = &skb;
    last_ = &skb;
}

sk_buff* SkbQueue::take() {
    sk_buff* skb = first_;
    if (skb != nullptr) {
        first_ = skb->next;
        last_ = first_ != nullptr ? last_ : nullptr;
    }
    return skb;
}

}  // namespace verbsim::kernel
