// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "sim/support/strings.hpp"

// Each is stored as lines, an empty line, and a text.
namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t stamp_digits = 16;
constexpr std::size_t most_records = 8;

}  // namespace

Memo::Memo(const Cache& cache, SeenFiles& files, Digest key) : cache_(cache), files_(files) {
    for (const std::string& folder : files.roots().folders()) {
        key.add(folder);
    }
    entry_ = "memos/" + key.hex();
}

std::optional<std::string> Memo::recall() const {
    const std::string text = cache_.read(entry_).value_or("");
    const std::size_t gap = text.find("\n\n");
    if (gap == std::string::npos) {
        return {};
    }
    for (const std::string_view line : split(std::string_view(text).substr(0, gap), '\n')) {
        std::uint64_t stamp = 0;
        if (line.size() <= stamp_digits ||
            std::from_chars(line.data(), line.data() + stamp_digits, stamp, 16).ec != std::errc() ||
            files_.at(std::string(line.substr(stamp_digits))).stamp != stamp) {
            return {};
        }
    }
    return text.substr(gap + 2);
}

void Memo::keep(std::string_view result, const SeenSet& read) const {
    SeenSet witnesses{&files_.at("/proc/self/exe")};
    for (const SeenFile* file : read) {
        witnesses.insert(file->witness);
    }
    std::string text;
    for (const SeenFile* file : witnesses) {
        if (!file->is_settled || file->name.find('\n') != std::string::npos) {
            return;
        }
        text += fmt::format("{:016x}{}\n", file->stamp, file->name);
    }
    cache_.write(entry_, text.append("\n").append(result));
}

std::vector<std::string> Records::fingerprints() const {
    std::vector<std::pair<fs::file_time_type, std::string>> dated;
    std::error_code error;
    for (const fs::directory_entry& each : fs::directory_iterator(cache_.path_of(entry_), error)) {
        if (each.path().filename().native().size() == Digest::hex_digits) {
            dated.emplace_back(each.last_write_time(error), each.path().filename());
        }
    }
    std::sort(dated.rbegin(), dated.rend());
    std::vector<std::string> names;
    names.reserve(dated.size());
    for (auto& [date, name] : dated) {
        names.push_back(std::move(name));
    }
    return names;
}

std::optional<Record> Records::find(const std::function<std::string(const Record&)>& fingerprint_of) const {
    for (const std::string& fingerprint : fingerprints()) {
        const std::string text = cache_.read(entry_ + "/" + fingerprint).value_or("");
        const std::size_t gap = text.find("\n\n");
        if (gap == std::string::npos) {
            continue;
        }
        const std::vector<std::string_view> lines = split(std::string_view(text).substr(0, gap), '\n');
        Record record{std::string(lines.front()), {lines.begin() + 1, lines.end()}, text.substr(gap + 2)};
        if (fingerprint_of(record) == fingerprint) {
            std::error_code error;
            fs::last_write_time(cache_.use(entry_) / fingerprint, fs::file_time_type::clock::now(), error);
            return record;
        }
    }
    return {};
}

void Records::add(const Record& record, const std::string& fingerprint) const {
    std::error_code error;
    for (std::vector<std::string> old = fingerprints(); old.size() >= most_records; old.pop_back()) {
        fs::remove(cache_.path_of(entry_) / old.back(), error);
    }
    cache_.write(entry_ + "/" + fingerprint,
                 record.result + "\n" + join(record.inputs, "\n") + "\n\n" + record.messages);
}

}  // namespace verbsim::sim
