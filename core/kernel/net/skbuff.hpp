// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <span>

#include "core/abi/skbuff.h"
#include "core/base/call.hpp"

/// Packets, under the kernel's names. They come from kmalloc, so allocating or freeing one may be a switch point.
namespace verbsim::kernel {

/// Null when memory is short.
sk_buff* alloc_skb(std::size_t bytes, gfp_t flags);
sk_buff* skb_copy(const sk_buff& skb, gfp_t flags);
sk_buff* skb_get(sk_buff* skb);
/// Drops a reference. Null is allowed.
void kfree_skb(sk_buff* skb);
/// `alloc_skb` and `kfree_skb` on behalf of a caller.
sk_buff* allocate_packet(std::size_t bytes, gfp_t flags, Call call);
void free_packet(sk_buff* skb, Call call);
/// The `truesize` of a buffer of `bytes`: a slab object that also holds the shared info, and the `sk_buff`.
unsigned skb_truesize(std::size_t bytes);

inline std::size_t skb_tailroom(const sk_buff& skb) {
    return skb.end - skb.tail;
}

inline unsigned char* skb_tail_pointer(const sk_buff& skb) {
    return skb.head + skb.tail;
}

/// Lengthens the packet and returns the new bytes, zeroed. Going past the buffer is a crash, as in Linux.
unsigned char* skb_put_zero(sk_buff& skb, std::size_t bytes);
void skb_put_data(sk_buff& skb, std::span<const unsigned char> bytes);
/// Takes at most `bytes` off the front.
void skb_pull(sk_buff& skb, std::size_t bytes);
/// Cuts the packet to at most `length`.
void skb_trim(sk_buff& skb, std::size_t length);

/// First in, first out, linked through `next`. Its owner guards it.
class SkbQueue {
public:
    [[nodiscard]] sk_buff* first() const { return first_; }
    void append(sk_buff& skb);
    /// Null if it is empty.
    sk_buff* take();

private:
    sk_buff* first_ = nullptr;
    sk_buff* last_ = nullptr;
};

}  // namespace verbsim::kernel
