// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/configure.hpp"

#include <set>

#include "core/base/text.hpp"
#include "sim/module/records.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// Of the names and contents of the files below a folder.
std::string digest_of_folder(const fs::path& folder) {
    std::set<std::string> files;
    std::error_code error;
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(folder, error)) {
        if (each.is_regular_file()) {
            files.insert(each.path().native().substr(folder.native().size()) + digest_of_file(each.path()));
        }
    }
    return digest_of(join({files.begin(), files.end()}, "\n"));
}

/// A result is the digest of what was generated.
class Configurer {
public:
    explicit Configurer(Build& build) : build_(build) {}

    fs::path run() {
        const Memo memo(build_.cache, build_.files, Digest().add("configure").add(compiler_.name));
        if (const std::optional<std::string> result = memo.recall(); result && is_whole(*result)) {
            return folder_of(*result);
        }
        Digest key = Digest().add(build_.headers.name);
        SeenSet read{&script_, &fragment_, &compiler_};
        for (const SeenFile* file : {&script_, &fragment_, &compiler_}) {
            key.add(build_.files.digest_of(*file));
        }
        const Records records(build_.cache, key);
        const Descriptor lock = build_.cache.lock(records.entry());
        std::optional<Record> record = records.find([&](const Record& each) { return fingerprint_of(each); });
        const bool is_known = record && is_whole(record->result);
        const std::int64_t started_ns = file_clock_ns();
        if (!is_known) {
            record = generate();
        }
        for (const std::string& input : record->inputs) {
            const SeenFile& file = build_.files.at(input);
            if (!is_known && !build_.files.is_unchanged_since(file, started_ns)) {
                return folder_of(record->result);
            }
            read.insert(&file);
        }
        if (!is_known) {
            records.add(*record, fingerprint_of(*record));
        }
        memo.keep(record->result, read);
        return folder_of(record->result);
    }

private:
    [[nodiscard]] fs::path folder_of(const std::string& result) const {
        return build_.cache.use("generated/" + result) / "linux";
    }

    [[nodiscard]] bool is_whole(const std::string& result) const {
        return digest_of_folder(folder_of(result)) == result;
    }

    std::string fingerprint_of(const Record& record) {
        Digest digest;
        for (const std::string& input : record.inputs) {
            digest.add(build_.files.digest_of(build_.files.at(input)));
        }
        return digest.hex();
    }

    Record generate() {
        for (const char* tool : {"make", "flex", "bison", "bc"}) {
            find_tool(tool);
        }
        fmt::print(stderr, "verbsim: configuring {}\n", build_.headers.name);
        const ScratchFolder scratch = build_.cache.scratch();
        Tool({"bash", script_.name, std::string(Roots::tree_name), fragment_.name}, scratch.path(),
             build_.tool_options())
            .output_or_throw(fmt::format("kbuild cannot configure the tree {}", build_.headers.roots.tree.string()));

        Record record{digest_of_folder(scratch.path() / "linux"), {}};
        const std::string inputs = read_file(scratch.path() / "inputs", SIZE_MAX);
        for (const std::string_view line : split(inputs, '\n')) {
            if (const SeenFile& file = build_.files.at(name_from(Roots::tree_name, line)); file.is_regular) {
                record.inputs.push_back(file.name);
            }
        }
        const Descriptor lock = build_.cache.lock("generated/" + record.result);
        if (!is_whole(record.result)) {
            fs::remove_all(folder_of(record.result));
            fs::rename(scratch.path() / "linux", folder_of(record.result));
        }
        return record;
    }

    Build& build_;
    const SeenFile& script_ = build_.files.at(std::string(Roots::verbsim_name) + "/core/linux/configure");
    const SeenFile& fragment_ = build_.files.at(std::string(Roots::verbsim_name) + "/core/linux/config");
    const SeenFile& compiler_ = *programs_of({}, build_.files).front();
};

}  // namespace

fs::path configure_tree(Build& build) {
    return Configurer(build).run();
}

}  // namespace verbsim::sim
