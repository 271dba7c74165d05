// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/crc.h"

#include <zlib.h>

#include <array>
#include <cstring>
#include <new>
#include <span>
#include <string_view>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/slab.hpp"

struct crypto_shash {
    u32 (*extend)(u32 crc, std::span<const u8> bytes);
    /// The key, which is the first state.
    u32 seed;
    u32 final_mask;
};

namespace verbsim::kernel {
namespace {

using check::Access;

constexpr std::array<u32, 256> castagnoli_table = [] {
    constexpr u32 polynomial = 0x82f6'3b78;
    std::array<u32, 256> table{};
    for (u32 byte = 0; byte < table.size(); ++byte) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; ++bit) {
            table[byte] = table[byte] >> 1U ^ ((table[byte] & 1U) != 0 ? polynomial : 0);
        }
    }
    return table;
}();

u32 extend_ethernet(u32 crc, std::span<const u8> bytes) {
    // zlib inverts on the way in and out, and takes a null pointer as a request for its own seed.
    return bytes.empty() ? crc : ~static_cast<u32>(crc32_z(~crc, bytes.data(), bytes.size()));
}

u32 extend_castagnoli(u32 crc, std::span<const u8> bytes) {
    for (const u8 byte : bytes) {
        crc = crc >> 8U ^ castagnoli_table[(crc ^ byte) & 0xffU];
    }
    return crc;
}

std::span<const u8> summed_bytes(const void* bytes, std::size_t length, Call call) {
    check::module_access(bytes, length, Access::read, call);
    const std::span summed(static_cast<const u8*>(bytes), length);
    // The first store to a word changes its other uninitialised bytes, and the sum is often stored next to these.
    check::note_store(summed.data(), 0);
    check::note_store(summed.data() + length, 0);
    return summed;
}

u32& state_of_sum(shash_desc* desc, Call call) {
    if (check::use(desc, sizeof(*desc), Access::read, call)) {
        check::module_access(desc + 1, sizeof(u32), Access::write, call);
    }
    check::use(desc->tfm, sizeof(crypto_shash), Access::read, call);
    return *reinterpret_cast<u32*>(desc + 1);
}

}  // namespace

extern "C" {

u32 crc32_le(u32 crc, const void* bytes, size_t length) {
    return extend_ethernet(crc, summed_bytes(bytes, length, caller()));
}

u32 crc32c(u32 crc, const void* bytes, size_t length) {
    return extend_castagnoli(crc, summed_bytes(bytes, length, caller()));
}

crypto_shash* crypto_alloc_shash(const char* name, u32 /*type*/, u32 /*mask*/) {
    const std::string_view wanted = name;
    if (wanted != "crc32" && wanted != "crc32c") {
        return ERR_PTR<crypto_shash>(-ENOENT);
    }
    void* memory = try_allocate(sizeof(crypto_shash), GFP_KERNEL, caller());
    if (memory == nullptr) {
        return ERR_PTR<crypto_shash>(-ENOMEM);
    }
    return new (memory) crypto_shash(wanted == "crc32" ? crypto_shash{extend_ethernet, 0, 0}
                                                       : crypto_shash{extend_castagnoli, ~0U, ~0U});
}

void crypto_free_shash(crypto_shash* tfm) {
    if (!IS_ERR(tfm)) {
        release(tfm, caller());
    }
}

unsigned crypto_shash_descsize(crypto_shash* tfm) {
    check::use(tfm, sizeof(*tfm), Access::read, caller());
    return sizeof(u32);
}

unsigned crypto_shash_digestsize(crypto_shash* tfm) {
    check::use(tfm, sizeof(*tfm), Access::read, caller());
    return sizeof(u32);
}

int crypto_shash_setkey(crypto_shash* tfm, const u8* key, unsigned length) {
    const Call call = caller();
    if (length != sizeof(u32)) {
        return -EINVAL;
    }
    check::module_access(&tfm->seed, Access::write, call);
    std::memcpy(&tfm->seed, summed_bytes(key, length, call).data(), length);
    return 0;
}

int crypto_shash_init(shash_desc* desc) {
    state_of_sum(desc, caller()) = desc->tfm->seed;
    return 0;
}

int crypto_shash_update(shash_desc* desc, const u8* bytes, unsigned length) {
    const Call call = caller();
    const std::span<const u8> summed = summed_bytes(bytes, length, call);
    u32& state = state_of_sum(desc, call);
    state = desc->tfm->extend(state, summed);
    return 0;
}

int crypto_shash_final(shash_desc* desc, u8* digest) {
    const Call call = caller();
    check::module_access(digest, sizeof(u32), Access::write, call);
    const u32 sum = state_of_sum(desc, call) ^ desc->tfm->final_mask;
    std::memcpy(digest, &sum, sizeof(sum));
    return 0;
}

}  // extern "C"

VERBSIM_EXPORT(crc32_le);
VERBSIM_EXPORT(crc32c);
VERBSIM_EXPORT(crypto_alloc_shash);
VERBSIM_EXPORT(crypto_free_shash);
VERBSIM_EXPORT(crypto_shash_descsize);
VERBSIM_EXPORT(crypto_shash_digestsize);
VERBSIM_EXPORT(crypto_shash_setkey);
VERBSIM_EXPORT(crypto_shash_init);
VERBSIM_EXPORT(crypto_shash_update);
VERBSIM_EXPORT(crypto_shash_final);

}  // namespace verbsim::kernel
