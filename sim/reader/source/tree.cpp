// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/source/tree.hpp"

#include <deque>
#include <memory>

#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/linux_tree.hpp"
#include "sim/module/tool.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/source/binaries.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim::reader {
namespace {

namespace fs = std::filesystem;

/// Each takes the compiler about a second.
constexpr std::size_t most_defining_files = 200;
constexpr std::size_t most_using_files = 6;
constexpr std::size_t most_dump_bytes = std::size_t{256} << 20U;
constexpr unsigned most_seconds = 900;

class TreeReader {
public:
    TreeReader(const fs::path& tree, const std::vector<std::string>& patches)
        : view_(view_of(tree, read_diffs(patches), cache_)) {}

    std::vector<std::string> ask(std::vector<std::string> words, const fs::path& folder = "/") const {
        const std::string output = Tool(command(std::move(words)), folder, {.most_seconds = most_seconds})
                                       .output_or_throw("cannot read the source in " + view_.tree().string());
        std::vector<std::string> lines;
        for (const std::string_view line : split(output, '\n')) {
            lines.emplace_back(line);
        }
        std::erase(lines, "");
        return lines;
    }

    /// One that does not compile gives no function, and the frames that it would have explained say so.
    std::vector<Unit> compile(std::vector<std::string> files, std::size_t most) {
        std::erase_if(files, [&](const std::string& file) { return read_.contains(file) || !file.ends_with(".c"); });
        files.resize(std::min(files.size(), most));
        const ScratchFolder scratch = cache_.scratch();
        const auto dump_of = [&](std::size_t index) { return scratch.path() / std::to_string(index); };
        std::vector<Unit> units;
        std::deque<Tool> running;
        for (std::size_t started = 0, ended = 0; ended < files.size(); ++ended, running.pop_front()) {
            for (; started < files.size() && running.size() < usable_processors(); ++started) {
                running.emplace_back(command({"calls", headers(), files[started], dump_of(started)}), "/");
            }
            read_.insert(files[ended]);
            if (std::error_code error; running.front().wait().succeeded && fs::exists(dump_of(ended), error)) {
                units.push_back(read_gimple(files[ended], read_file(dump_of(ended), most_dump_bytes)));
            }
        }
        return units;
    }

private:
    [[nodiscard]] std::vector<std::string> command(std::vector<std::string> words) const {
        words.insert(words.begin(), {"bash", data_root() / "core/linux/read-source", view_.path()});
        return words;
    }

    /// They say which options there are, and so only whether a file compiles: they are made once for a tree's version.
    std::string headers() {
        const std::string entry =
            "generated/" +
            Digest().add("all").add(view_.tree().native()).add(digest_of_file(view_.tree() / "Makefile")).hex();
        const Descriptor lock = cache_.lock(entry);
        const fs::path folder = cache_.use(entry) / "all";
        if (std::error_code error; !fs::exists(folder / "include/generated/asm-offsets.h", error)) {
            fmt::print(stderr, "verbsim: configuring {} to read its source\n", view_.tree().string());
            const ScratchFolder scratch = cache_.scratch();
            std::ignore = ask({"configure"}, scratch.path());
            fs::create_directories(scratch.path() / "all");
            for (const char* part : {"arch", "include"}) {
                fs::rename(scratch.path() / part, scratch.path() / "all" / part);
            }
            fs::remove_all(folder);
            fs::create_directories(folder.parent_path());
            fs::rename(scratch.path() / "all", folder);
        }
        return folder;
    }

    Cache cache_;
    TreeView view_;
    std::set<std::string> read_;
};

}  // namespace

SourceSupplier supplier_for_tree(const fs::path& tree, const std::vector<std::string>& patches,
                                 const std::vector<std::string>& binaries) {
    const auto reader = std::make_shared<TreeReader>(tree, patches);
    const auto lines = std::make_shared<Binaries>(binaries);
    return {[reader](const std::set<std::string>& functions) {
                std::vector<std::string> words{"definers"};
                words.insert(words.end(), functions.begin(), functions.end());
                return functions.empty() ? std::vector<Unit>{}
                                         : reader->compile(reader->ask(words), most_defining_files);
            },
            [reader](const std::string& name, const std::string& file) {
                const bool is_identifier = !name.empty() && skip(name, 0, is_word) == name.size();
                return !is_identifier
                           ? std::vector<Unit>{}
                           : reader->compile(reader->ask({"users", "./" + fs::path(file).parent_path().string(), name}),
                                             most_using_files);
            },
            [lines](const TraceFrame& frame) { return lines->line_of(frame); },
            [reader](const std::set<std::string>& files) {
                std::vector<std::string> words{"devices"};
                words.insert(words.end(), files.begin(), files.end());
                return reader->ask(words);
            },
            join(reader->ask({"version"}), "")};
}

}  // namespace verbsim::sim::reader
