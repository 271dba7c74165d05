// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/gaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/base/arena_containers.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

/// The kernel's EPROBE_DEFER.
constexpr int probe_deferred = 517;

struct StoredGap {
    Gap::Type type;
    arena::String sentence;
    int error = 0;
    int image = -1;
    std::size_t event_length = 0;
};

struct DeviceUser {
    const void* object;
    int image;
    arena::String name;
    /// Stands until it gets a device.
    StoredGap gap;
    bool has_had_device = false;
};

struct StoredGaps {
    unsigned guard = 0;
    arena::Vector<StoredGap> certain;
    arena::Vector<DeviceUser> users;
    arena::Vector<int> images_with_devices;
};

DeviceUser* find_user(StoredGaps& stored, const void* object) {
    const auto found = std::find_if(stored.users.begin(), stored.users.end(),
                                    [object](const DeviceUser& user) { return user.object == object; });
    return found != stored.users.end() ? &*found : nullptr;
}

std::string describe_error(int error) {
    const char* name = -error == probe_deferred ? "EPROBE_DEFER" : strerrorname_np(-error);
    return name != nullptr ? fmt::format("{} (-{})", error, name) : std::to_string(error);
}

StoredGap failure_of(Gap::Type type, std::string_view who, int error, int image) {
    const char* name = strerrorname_np(-error);
    const std::string event = fmt::format("{} returned {}", who, describe_error(error));
    const std::string sentence = fmt::format(
        "{}, so what follows it was not tested. The kernel log of `run` may say why. If it fails on "
        "purpose, give --expect-error {}.",
        event, name != nullptr ? name : std::to_string(-error));
    return {type, {sentence.begin(), sentence.end()}, error, image, event.size()};
}

void add_gap(StoredGap gap) {
    auto& stored = arena::part<StoredGaps>();
    const Guard guard(stored.guard);
    stored.certain.push_back(std::move(gap));
}

}  // namespace

std::vector<Gap> gaps() {
    std::vector<Gap> all;
    const auto add = [&](const StoredGap& gap) {
        all.push_back({gap.type, {gap.sentence.begin(), gap.sentence.end()}, gap.error, gap.image, gap.event_length});
    };
    if (const auto* stored = arena::part_if_started<StoredGaps>()) {
        std::for_each(stored->certain.begin(), stored->certain.end(), add);
        for (const DeviceUser& user : stored->users) {
            const auto& images = stored->images_with_devices;
            if (!user.has_had_device &&
                (user.gap.error != 0 || std::count(images.begin(), images.end(), user.image) == 0)) {
                add(user.gap);
            }
        }
    }
    return all;
}

void note_limit(std::string_view sentence) {
    add_gap({Gap::Type::limit, {sentence.begin(), sentence.end()}});
}

void end_at_limit(std::string sentence) {
    // A task that is dropped may own no host memory.
    note_limit(std::exchange(sentence, {}));
    engine::get().halt();
    std::abort();
}

void note_untested(std::string_view sentence) {
    add_gap({Gap::Type::failure, {sentence.begin(), sentence.end()}});
}

void note_failure(std::string_view who, int error, int image) {
    add_gap(failure_of(Gap::Type::failure, who, error, image));
}

void expect_device(const void* object, Site site, std::string_view what, std::string_view advice) {
    if (machine().owner_of(site) != Owner::user) {
        return;
    }
    auto& stored = arena::part<StoredGaps>();
    const Guard guard(stored.guard);
    if (find_user(stored, object) == nullptr) {
        const std::string sentence = fmt::format("{} never met a device, so it was not tested. {}", what, advice);
        stored.users.push_back({object,
                                machine().image_of(site),
                                {what.begin(), what.end()},
                                {Gap::Type::no_device, {sentence.begin(), sentence.end()}}});
    }
}

void note_device(const void* object) {
    auto& stored = arena::part<StoredGaps>();
    const Guard guard(stored.guard);
    if (DeviceUser* user = find_user(stored, object)) {
        user->has_had_device = true;
    }
}

void note_own_device(Site site) {
    auto& stored = arena::part<StoredGaps>();
    const Guard guard(stored.guard);
    if (const int image = machine().image_of(site);
        std::count(stored.images_with_devices.begin(), stored.images_with_devices.end(), image) == 0) {
        stored.images_with_devices.push_back(image);
    }
}

void note_failed_probe(const void* driver, std::string_view device, int error) {
    auto& stored = arena::part<StoredGaps>();
    const Guard guard(stored.guard);
    DeviceUser* user = find_user(stored, driver);
    if (user == nullptr) {
        return;
    }
    const std::string who = fmt::format("{} was offered {}, and its probe function", user->name.c_str(), device);
    // With these a driver only passes a device by, or asks to be tried again.
    if (error == -ENODEV || error == -ENXIO || error == -probe_deferred) {
        user->gap = failure_of(Gap::Type::no_device, who, error, user->image);
    } else {
        stored.certain.push_back(failure_of(Gap::Type::failure, who, error, user->image));
        user->has_had_device = true;
    }
}

}  // namespace verbsim::check
