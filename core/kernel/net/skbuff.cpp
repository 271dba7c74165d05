// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/skbuff.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <new>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/net/route.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

/// One block, with the buffer last so that an overrun leaves it. It lasts until the packet and its clones have gone.
struct PacketBlock {
    sk_buff skb;
    skb_shared_info shared;
};

static_assert(sizeof(PacketBlock) == offsetof(PacketBlock, shared) + sizeof(skb_shared_info));

PacketBlock* block_of(const sk_buff& skb) {
    return reinterpret_cast<PacketBlock*>(skb.head) - 1;
}

unsigned char* lengthen(sk_buff& skb, std::size_t bytes, Call call) {
    if (bytes > skb_tailroom(skb)) {
        check::report_fatal(Kind::crash, "A packet grows past the end of its buffer.", call);
    }
    unsigned char* start = skb_tail_pointer(skb);
    skb.tail += static_cast<unsigned>(bytes);
    skb.len += static_cast<unsigned>(bytes);
    return start;
}

/// Makes `copy` a packet of its own that looks like `skb`, in the same buffer.
void copy_descriptor(sk_buff& copy, const sk_buff& skb, Call call) {
    copy = skb;
    copy.next = copy.prev = nullptr;
    copy.sk = nullptr;
    copy.destructor = nullptr;
    copy.users = {1};
    hold_route(copy._skb_refdst, call);
}

sk_buff* copy_packet(const sk_buff& skb, gfp_t flags, Call call) {
    sk_buff* copy = allocate_packet(skb.end, flags, call);
    if (copy != nullptr) {
        unsigned char* const buffer = copy->head;
        copy_descriptor(*copy, skb, call);
        copy->head = buffer;
        copy->data = buffer + (skb.data - skb.head);
        std::memcpy(buffer, skb.head, skb.tail);
    }
    return copy;
}

sk_buff* module_alloc_skb(unsigned bytes, gfp_t flags) {
    const Call call = caller("alloc_skb");
    return allocation_fails(flags, call) ? nullptr : allocate_packet(bytes, flags, call);
}

void module_kfree_skb(sk_buff* skb) {
    free_packet(skb, caller("kfree_skb"));
}

sk_buff* module_skb_copy(const sk_buff* skb, gfp_t flags) {
    const Call call = caller("skb_copy");
    const bool usable = check::use(skb, sizeof(*skb), check::Access::read, call);
    return usable && !allocation_fails(flags, call) ? copy_packet(*skb, flags, call) : nullptr;
}

sk_buff* skb_clone(sk_buff* skb, gfp_t flags) {
    const Call call = caller();
    void* memory = check::use(skb, call) ? try_allocate(sizeof(sk_buff), flags, call) : nullptr;
    if (memory == nullptr) {
        return nullptr;
    }
    auto* clone = new (memory) sk_buff;
    copy_descriptor(*clone, *skb, call);
    ++std::atomic_ref(block_of(*skb)->shared.dataref.counter);
    return clone;
}

void* skb_put(sk_buff* skb, unsigned bytes) {
    const Call call = caller();
    check::module_access(&skb->len, check::Access::write, call);
    return lengthen(*skb, bytes, call);
}

void* skb_push(sk_buff* skb, unsigned bytes) {
    const Call call = caller();
    check::module_access(&skb->len, check::Access::write, call);
    if (bytes > static_cast<std::size_t>(skb->data - skb->head)) {
        check::report_fatal(Kind::crash, "A packet grows past the start of its buffer.", call);
    }
    skb->len += bytes;
    return skb->data -= bytes;
}

}  // namespace

unsigned skb_truesize(std::size_t bytes) {
    constexpr std::size_t shared_info_bytes = 320;
    constexpr std::size_t smallest_buffer_bytes = 576;
    constexpr std::size_t descriptor_bytes = 256;
    const std::size_t needed = bytes + shared_info_bytes;
    return static_cast<unsigned>(descriptor_bytes +
                                 (needed <= smallest_buffer_bytes ? smallest_buffer_bytes : std::bit_ceil(needed)));
}

sk_buff* allocate_packet(std::size_t bytes, gfp_t flags, Call call) {
    constexpr u16 unset = 0xffff;
    void* memory = allocate(sizeof(PacketBlock) + bytes, flags, call);
    if (memory == nullptr) {
        return nullptr;
    }
    auto* block = new (memory) PacketBlock{};
    block->shared.dataref = {1};
    sk_buff& skb = block->skb;
    skb.head = skb.data = reinterpret_cast<unsigned char*>(block + 1);
    skb.end = static_cast<unsigned>(bytes);
    skb.mac_header = skb.transport_header = unset;
    skb.truesize = skb_truesize(bytes);
    skb.users = {1};
    return &skb;
}

void free_packet(sk_buff* skb, Call call) {
    if (skb == nullptr) {
        return;
    }
    if (check::is_gone(skb)) {
        release(skb, call);
        return;
    }
    const int users = --std::atomic_ref(skb->users.counter);
    if (users < 0) {
        check::report(Kind::double_free, "This packet has been freed already; only its clones are left.", call);
    }
    if (users != 0) {
        return;
    }
    release_route(skb->_skb_refdst, call);
    if (skb->destructor != nullptr) {
        if (engine::current().context == engine::Context::hardirq) {
            check::report(Kind::warning, "A packet that has a destructor is freed inside an interrupt handler.", call);
        }
        skb->destructor(skb);
    }
    PacketBlock* block = block_of(*skb);
    if (skb != &block->skb) {
        release(skb, call);
    }
    if (--std::atomic_ref(block->shared.dataref.counter) == 0) {
        release(block, call);
    }
}

sk_buff* alloc_skb(std::size_t bytes, gfp_t flags) {
    return allocate_packet(bytes, flags, caller());
}

sk_buff* skb_copy(const sk_buff& skb, gfp_t flags) {
    return copy_packet(skb, flags, caller());
}

sk_buff* skb_get(sk_buff* skb) {
    ++std::atomic_ref(skb->users.counter);
    return skb;
}

void kfree_skb(sk_buff* skb) {
    free_packet(skb, caller());
}

unsigned char* skb_put_zero(sk_buff& skb, std::size_t bytes) {
    return static_cast<unsigned char*>(std::memset(lengthen(skb, bytes, caller()), 0, bytes));
}

void skb_put_data(sk_buff& skb, std::span<const unsigned char> bytes) {
    std::copy(bytes.begin(), bytes.end(), lengthen(skb, bytes.size(), caller()));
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

VERBSIM_EXPORT_AS(alloc_skb, module_alloc_skb);
VERBSIM_EXPORT_AS(kfree_skb, module_kfree_skb);
VERBSIM_EXPORT_AS(skb_copy, module_skb_copy);
VERBSIM_EXPORT(skb_clone);
VERBSIM_EXPORT(skb_put);
VERBSIM_EXPORT(skb_push);

}  // namespace verbsim::kernel
