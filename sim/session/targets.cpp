// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/session/targets.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text.hpp"
#include "sim/module/elf_file.hpp"
#include "sim/setup/error_name.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"
#include "sim/support/suggest.hpp"
#include "sim/workloads/scenarios/catalog.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

bool wants_fix(const Setup& setup, std::string_view name) {
    return std::any_of(setup.fixes.begin(), setup.fixes.end(),
                       [name](const std::string& fix) { return fix == name || fix == "all"; });
}

void apply_fixes(const Setup& setup) {
    std::vector<std::string> names{"all"};
    for (const NamedFix& fix : all_fixes()) {
        names.emplace_back(fix.name);
    }
    for (const std::string& fix : setup.fixes) {
        if (std::find(names.begin(), names.end(), fix) == names.end()) {
            throw InputError("there is no fix '{}' (`verbsim list` shows them){}", fix, did_you_mean(fix, names));
        }
    }
    for (const FixDescription& fix : known_fixes) {
        if (wants_fix(setup, fix.name)) {
            machine().fixes.apply(fix.fix);
        }
    }
    for (const Scenario& scenario : scenarios()) {
        if (scenario.repair != nullptr && wants_fix(setup, scenario.name)) {
            scenario.repair(machine().fixes);
        }
    }
}

void refuse_unknown_name(const std::string& word) {
    std::error_code error;
    if (word.find_first_of("./") == std::string::npos && !fs::exists(word, error)) {
        throw InputError("'{}' is neither a scenario nor a file (`verbsim list` shows the scenarios){}", word,
                         did_you_mean(word, scenario_names()));
    }
}

/// A tree's devices in the place of the plain mock ones. It has none for those that imitate hardware.
std::vector<std::string> as_links(const std::vector<std::string>& mock_devices) {
    std::vector<std::string> links;
    for (const std::string& word : mock_devices) {
        if (word.starts_with("roce") || word.starts_with("iwarp")) {
            const std::string type = word.starts_with("roce") ? "rxe" : "siw";
            links.push_back(word.find(':') == std::string::npos ? type : fmt::format("{0}:{0}", type));
        }
    }
    return links;
}

/// Each once.
std::vector<fs::path> driver_sources(std::span<const DeviceChoice> devices) {
    std::vector<fs::path> sources;
    for (const DeviceChoice& device : devices) {
        if (device.kind == DeviceChoice::Kind::driver &&
            std::find(sources.begin(), sources.end(), device.source) == sources.end()) {
            sources.emplace_back(device.source);
        }
    }
    return sources;
}

/// Reads from the built modules which errors they expect, and whether anything uses those with no init function.
void read_intentions(std::vector<Target>& targets, const Setup& setup) {
    constexpr std::string_view tag = "verbsim_expect_error=";
    const bool has_library =
        std::any_of(targets.begin(), targets.end(), [](const Target& target) { return !target.module.has_own_init; });
    std::set<std::string, std::less<>> imports;
    for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
        target->expected_errors = setup.expected_errors;
        if (target->image < 0) {
            continue;
        }
        const ElfFile file(target->module.binary);
        for (const std::string_view entry : split(file.section(".modinfo"), '\0')) {
            if (entry.starts_with(tag)) {
                target->expected_errors.push_back(
                    error_named(entry.substr(tag.size()), target->name + ": MODULE_INFO(verbsim_expect_error)"));
            }
        }
        if (!has_library) {
            continue;
        }
        const std::vector<ElfFile::Symbol> symbols = file.symbols();
        target->is_unused = !target->module.has_own_init && !target->is_patch &&
                            std::none_of(symbols.begin(), symbols.end(), [&](const ElfFile::Symbol& symbol) {
                                return symbol.defined && imports.contains(symbol.name);
                            });
        for (const ElfFile::Symbol& symbol : symbols) {
            if (!symbol.defined && !symbol.name.empty()) {
                imports.emplace(symbol.name);
            }
        }
    }
}

}  // namespace

Setup with_usual_devices(Setup setup) {
    for (const std::string& word : setup.targets) {
        if (const Scenario* scenario = find_scenario(word); scenario != nullptr && setup.devices.empty()) {
            setup.devices = setup.linux_tree.empty() ? scenario->devices : as_links(scenario->devices);
        }
    }
    for (const std::string& word : setup.targets) {
        const fs::path card = find_scenario(word) == nullptr ? model_folder_of(word) : fs::path();
        const auto is_that_card = [&](const std::string& device) {
            std::error_code error;
            return fs::equivalent(device, card, error);
        };
        if (!card.empty() && std::none_of(setup.devices.begin(), setup.devices.end(), is_that_card)) {
            setup.devices.push_back(card);
        }
    }
    return setup;
}

Setup with_diffs_read(Setup setup) {
    if (!setup.linux_tree.empty()) {
        const std::vector<Diff> diffs = read_diffs(std::exchange(setup.patches, {}));
        setup.diffs.insert(setup.diffs.end(), diffs.begin(), diffs.end());
    }
    return setup;
}

CoreChoice choose_core(const Setup& setup, std::span<const DeviceChoice> devices) {
    if (setup.linux_tree.empty()) {
        for (const fs::path patch : setup.patches) {
            if (patch.extension() == ".patch" || patch.extension() == ".diff" || patch.extension() == ".mbx" ||
                patch.extension() == ".mbox" || patch.extension() == ".eml") {
                throw InputError("a diff such as {} applies to a Linux tree; add --linux TREE", patch.string());
            }
        }
        return {};
    }
    if (!setup.fixes.empty()) {
        throw InputError("--fix repairs the built-in core; with --linux, give the fix as a diff, with --patch FILE");
    }
    CoreChoice choice{.tree = setup.linux_tree,
                      .diffs = setup.diffs,
                      .coverage = setup.coverage,
                      .changed_files = setup.changed_files};
    for (const DeviceChoice& device : devices) {
        if (device.kind != DeviceChoice::Kind::driver && device.kind != DeviceChoice::Kind::card) {
            choice.devices.push_back(device.source);
        }
    }
    return choice;
}

std::vector<Target> load_targets(Core& core, const Setup& setup, std::span<const DeviceChoice> devices) {
    apply_fixes(setup);
    const std::vector<fs::path> drivers = driver_sources(devices);
    std::vector<ModuleSource> sources;
    const auto add_source = [&](const fs::path& path, bool is_patch = false) {
        sources.push_back({path, {.coverage = setup.coverage && !is_built_in(path)}, is_patch});
    };
    for (const std::string& patch : setup.patches) {
        add_source(patch, true);
    }
    for (const fs::path& driver : drivers) {
        add_source(driver);
    }
    std::vector<Parameter> parameters = setup.parameters;
    for (const std::string& word : setup.targets) {
        const Scenario* scenario = find_scenario(word);
        if (scenario == nullptr) {
            refuse_unknown_name(word);
            add_source(word);
        } else if (scenario->init == nullptr) {
            add_source(data_root() / "sim/workloads/scenarios" / (word + ".c"));
            if (!scenario->fix.empty() && wants_fix(setup, word)) {
                std::string module_name = word;
                std::replace(module_name.begin(), module_name.end(), '-', '_');
                parameters.push_back({module_name + ".fixed", "1"});
            }
        }
    }
    const std::vector<Module> modules = load_modules(core, sources, parameters);

    std::vector<Target> targets;
    std::size_t next = 0;
    // A folder can give several modules.
    const auto take_next_source = [&](Target like) {
        for (const std::size_t first = next; next < modules.size() && modules[next].source == modules[first].source;
             ++next) {
            Target& target = targets.emplace_back(like);
            target.name = like.is_scenario ? like.name : modules[next].name;
            target.image = modules[next].image_index;
            target.module = modules[next];
        }
    };
    for (std::size_t count = 0; count < setup.patches.size(); ++count) {
        take_next_source({.is_patch = true});
    }
    for (const fs::path& driver : drivers) {
        take_next_source({.driver = driver.string()});
    }
    for (const std::string& word : setup.targets) {
        const Scenario* scenario = find_scenario(word);
        if (scenario != nullptr && scenario->init != nullptr) {
            // Leaks are looked for only once every target has been unloaded.
            targets.push_back({word, true, -1, {.init = scenario->init, .exit = [] {}}});
        } else {
            take_next_source({word, scenario != nullptr});
        }
    }
    read_intentions(targets, setup);
    return targets;
}

}  // namespace verbsim::sim
