// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstring>

#include "core/abi/slab.h"
#include "core/kernel/memory/foreign.hpp"
#include "core/kernel/memory/user_mapping.hpp"
#include "tests/support/machine.hpp"

namespace verbsim::kernel {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// One page at address 0, which notes the bytes that are stored in it.
class OnePage final : public ForeignMemory {
public:
    bool fetch(std::uintptr_t address, std::span<std::byte> into) override {
        std::memcpy(into.data(), &bytes[address], into.size());
        return alive;
    }
    bool store(std::uintptr_t address, std::span<const std::byte> from) override {
        std::memcpy(&bytes[address], from.data(), from.size());
        for (std::size_t index = 0; index < from.size(); ++index) {
            stored.push_back(address + index);
        }
        return alive;
    }
    bool store_parts(std::uintptr_t address, const std::byte* page_bytes, std::span<const Extent> extents) override {
        for (const auto [offset, length] : extents) {
            store(address + offset, {page_bytes + offset, length});
        }
        return alive;
    }

    std::array<char, page_size> bytes{};
    std::vector<std::size_t> stored;
    bool alive = true;

private:
    void destroy() override {}
};

TEST(ForeignPage, WritesBackOnlyChangedBytesLowestFirst) {
    OnePage process;
    EXPECT_THAT(test::run_in_machine([&] {
                    page* frame = hold_foreign_page(process, 0);
                    auto* copy = static_cast<char*>(kmap_local_page(frame));
                    copy[page_size - 1] = 'z';
                    std::memcpy(&copy[6], "abcdefghi\0k", 11);
                    process.bytes[15] = 'P';
                    kunmap_local(copy + 100);
                    put_page(frame);
                }),
                IsEmpty());
    EXPECT_THAT(process.stored, ElementsAre(6, 7, 8, 9, 10, 11, 12, 13, 14, 16, page_size - 1));
    EXPECT_STREQ(&process.bytes[6], "abcdefghiPk");
}

TEST(ForeignPage, IsOneCopyToAllWhoMapItAtOnce) {
    OnePage process;
    test::run_in_machine([&] {
        page* frame = hold_foreign_page(process, 0);
        auto* first = static_cast<char*>(kmap_local_page(frame));
        ++first[0];
        process.bytes[1] = 7;
        auto* second = static_cast<char*>(kmap_local_page(frame));
        second[0] = static_cast<char>(second[0] + second[1]);
        kunmap_local(second);
        kunmap_local(first);
    });
    EXPECT_EQ(process.bytes[0], 8);
}

TEST(ForeignPage, FailsQuietlyAfterDeathButIsAFindingAfterUnpinning) {
    OnePage process;
    process.alive = false;
    const auto findings = test::run_in_machine([&] {
        page* frame = hold_foreign_page(process, 0);
        std::array<std::byte, 4> buffer{};
        EXPECT_FALSE(copy_physical(bytes_of(frame), buffer, check::Access::read, {}));
        EXPECT_TRUE(copy_physical(bytes_of(frame), buffer, check::Access::write, {}));
        put_page(frame);
        process.stored.clear();
        copy_physical(bytes_of(frame), buffer, check::Access::write, {});
    });
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].kind, Kind::use_after_free);
    EXPECT_THAT(process.stored, IsEmpty());
}

constexpr std::uintptr_t area_start = 0x10000;

std::byte byte_at(UserMapping& area, std::size_t offset) {
    std::byte byte{};
    EXPECT_EQ(area.read(area_start + offset, {&byte, 1}), 1U);
    return byte;
}

TEST(UserMapping, SharesVmallocMemoryAndOutlivesIt) {
    EXPECT_THAT(test::run_in_machine([] {
                    auto* memory = static_cast<std::byte*>(vmalloc_user(page_size + 1));
                    void* plain = vmalloc(page_size);
                    UserMapping area(area_start, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, 0);
                    EXPECT_EQ(remap_vmalloc_range(&area, plain, 0), -EINVAL);
                    EXPECT_EQ(remap_vmalloc_range(&area, memory, 2), -EINVAL);
                    EXPECT_EQ(remap_vmalloc_range(&area, memory, 1), 0);
                    area.write(area_start + 5, std::array{std::byte{9}});
                    EXPECT_EQ(memory[page_size + 5], std::byte{9});
                    vfree(memory);
                    EXPECT_EQ(byte_at(area, 5), std::byte{9});
                }),
                IsEmpty());
}

TEST(UserMapping, TakesPagesOneByOneAndLosesThemToAZap) {
    EXPECT_THAT(test::run_in_machine([] {
                    page* pages = alloc_pages(GFP_KERNEL, 1);
                    std::memset(page_address(pages), 1, 2 * page_size);
                    UserMapping area(area_start, 3 * page_size, PROT_READ, MAP_SHARED, 0);
                    EXPECT_EQ(remap_pfn_range(&area, area_start, page_to_pfn(pages), 2 * page_size, {}), 0);
                    EXPECT_EQ(vm_insert_page(&area, area_start, pages), -EBUSY);
                    EXPECT_EQ(vm_insert_page(&area, area.vm_end, pages), -EFAULT);
                    EXPECT_EQ(vm_insert_page(&area, area_start + 2 * page_size, pages), 0);
                    zap_vma_ptes(&area, area_start, page_size);
                    EXPECT_EQ(byte_at(area, 0), std::byte{});
                    EXPECT_EQ(byte_at(area, page_size), std::byte{1});
                    EXPECT_EQ(byte_at(area, 2 * page_size), std::byte{1});
                }),
                IsEmpty());
}

}  // namespace
}  // namespace verbsim::kernel
