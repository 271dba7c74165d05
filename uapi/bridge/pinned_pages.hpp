// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "core/kernel/memory/foreign.hpp"
#include "uapi/bridge/page_store.hpp"
#include "uapi/bridge/user_stack.hpp"

namespace verbsim::uapi::bridge {

/// The pinned pages of a real process. The host pins nothing for us, so a page is reached by its address for as long as
/// it has one, and the filter shows us each call that would change that before the host carries it out.
///
/// The kernel knows a page by a key: the address that it was pinned at, with a generation above it for when that
/// address has had other pages that are still pinned.
class PinnedPages final : public kernel::ForeignMemory {
public:
    /// A call that takes addresses from their pages, for the note about a stale region.
    struct Unmapping {
        const char* call;
        UserStack stack;
    };

    PinnedPages(int process_id, int thread, std::function<void(const std::string&)> tell);

    /// `UserMemory::hold`.
    page* hold(std::uintptr_t address, std::shared_ptr<const UserStack> where);
    /// The lowest address from `start` on that has a pinned page, or UINTPTR_MAX.
    std::uintptr_t first_from(std::uintptr_t start);
    std::size_t total_bytes();

    // Each of these comes before the host's call. Ranges are whole pages.

    /// The range is to lose its pages.
    void unmap(std::uintptr_t start, std::uintptr_t end, const std::shared_ptr<const Unmapping>& by);
    /// Its private pages are to be dropped, and its shared ones too if `removes`.
    void discard(std::uintptr_t start, std::uintptr_t end, bool removes, const std::shared_ptr<const Unmapping>& by);
    /// It is to become read-only.
    void protect(std::uintptr_t start, std::uintptr_t end);
    /// Its pages may move. `call` has the host do that, and gives the range's new start, or none if that is unknown. It
    /// is given a test of whether the range's first pinned page can now be found from some start.
    using Match = std::function<bool(std::uintptr_t start)>;
    void move(std::uintptr_t start, std::uintptr_t end, const std::shared_ptr<const Unmapping>& by,
              const std::function<std::optional<std::uintptr_t>(const Match&)>& call);
    /// The whole address space is to go, unless the call fails.
    void prepare_for_exit();

    bool fetch(std::uintptr_t key, std::span<std::byte> into) override;
    bool store(std::uintptr_t key, std::span<const std::byte> from) override;
    bool store_parts(std::uintptr_t key, const std::byte* page_bytes, std::span<const Extent> extents) override;
    void forget(std::uintptr_t key) override;

    AddressSpace space;

private:
    struct Page {
        std::uintptr_t key;
        /// Where the process has it; 0 if it no longer does.
        std::uintptr_t address;
        /// How often it was held afresh, less how often it was forgotten.
        int holds = 0;
        /// If set, this is what a device reaches.
        PageStore stored = {};
        /// It takes over if the process has gone.
        PageStore last_copy = {};
        std::shared_ptr<const UserStack> pinned_at = {};
        std::shared_ptr<const Unmapping> unmapped_by = {};
    };

    enum class Keep : std::uint8_t { all, private_pages, shared_pages, copies };

    void destroy() override { delete this; }
    /// The pages of a range that `keep` picks, each with its store. Those that have one already keep it.
    std::vector<std::pair<Page*, PageStore>> save(std::uintptr_t start, std::uintptr_t end, Keep keep);
    void detach(const std::vector<std::pair<Page*, PageStore>>& saved, const std::shared_ptr<const Unmapping>& by);
    /// Whether each page of the range is at the address that its key names.
    bool is_in_place(std::uintptr_t key, std::size_t bytes) const;
    bool access(std::uintptr_t key, std::span<const std::byte> bytes, check::Access access);
    bool access_page(const Page& page, std::size_t offset, std::span<const std::byte> bytes, check::Access access);
    void note_if_stale(const Page& page);

    const std::function<void(const std::string&)> tell_;
    /// Guards the three below. A transfer holds it for reading.
    std::shared_mutex mutex_;
    std::map<std::uintptr_t, Page> by_key_;
    std::map<std::uintptr_t, Page*> by_address_;
    /// The keys of those that are not in place.
    std::set<std::uintptr_t> displaced_;

    /// Guards the two below.
    std::mutex notes_mutex_;
    std::set<std::pair<std::shared_ptr<const UserStack>, std::shared_ptr<const Unmapping>>> noted_;
    std::set<std::string> noted_places_;
};

}  // namespace verbsim::uapi::bridge
