// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/places.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/base/machine.hpp"
#include "sim/support/installation.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

std::string within_tree(const std::string& file) {
    const std::string root = (data_root() / "").string();
    const std::string path = fs::path(file).lexically_normal();
    return path.starts_with(root) ? path.substr(root.size()) : path;
}

/// "mutex" for class_mutex_constructor and class_mutex_destructor, which guard(mutex) hides; otherwise empty.
std::string_view guard_class(std::string_view function) {
    constexpr std::string_view start = "class_";
    const bool is_guard =
        function.starts_with(start) && (function.ends_with("_constructor") || function.ends_with("_destructor"));
    return is_guard ? function.substr(start.size(), function.rfind('_') - start.size()) : "";
}

Frame shortened(Frame frame) {
    if (frame.file.starts_with('/')) {
        std::error_code error;
        const std::string relative = fs::path(frame.file).lexically_proximate(fs::current_path(error));
        frame.file = within_tree(frame.file);
        if (!error && relative.size() < frame.file.size()) {
            frame.file = relative;
        }
    }
    return frame;
}

}  // namespace

std::vector<Frame> Places::stack(const Origin& origin) const {
    std::vector<Frame> frames;
    if (origin.call.site == 0) {
        return frames;
    }
    std::span<const Site> sites = history_.stack(origin.stack);
    if (sites.empty()) {
        sites = {&origin.call.site, 1};
    }
    for (const Site site : sites) {
        std::string_view inner;
        for (const Frame& frame : symbols_.frames(site)) {
            // An optimizer that splits a function and joins it again records it as inlined in itself.
            if (frame.is_shown() && guard_class(frame.function).empty() &&
                frame.function != std::exchange(inner, frame.function)) {
                frames.push_back(shortened(frame));
            }
        }
    }
    if (frames.empty()) {
        frames.push_back(shortened(symbols_.frames(origin.call.site).back()));
    }
    return frames;
}

bool Places::is_shown(Site site) const {
    const std::vector<Frame>& frames = symbols_.frames(site);
    return std::any_of(frames.begin(), frames.end(), [](const Frame& frame) { return frame.is_shown(); });
}

std::string Places::operation(const Origin& origin) const {
    std::string name = origin.call.function;
    if (machine().image_of(origin.call.site) >= 0) {
        for (const Frame& frame : symbols_.frames(origin.call.site)) {
            if (const std::string_view guard = guard_class(frame.function); !guard.empty()) {
                name = frame.function.ends_with("_constructor") ? "guard(" + std::string(guard) + ")" : name;
            } else if (frame.in_header && !frame.function.starts_with('_') && !frame.function.starts_with("verbsim_")) {
                name = frame.function;
            }
        }
    }
    return name;
}

std::string Places::object(const void* address) const {
    std::string name = history_.object_name(address);
    if (name.empty() && machine().image_of(reinterpret_cast<std::uintptr_t>(address)) >= 0) {
        name = symbols_.name_at(address);
    }
    return name;
}

bool Places::is_lock(const void* address) const {
    return !history_.object_name(address).empty();
}

std::string Places::text(const Evidence& evidence) const {
    std::string text = evidence.text;
    if (const std::size_t slot = text.rfind("{}"); slot != std::string::npos) {
        const std::string name = object(evidence.object);
        text.replace(slot, 2, name.empty() ? "" : " (" + name + ")");
    }
    return text;
}

}  // namespace verbsim::sim
