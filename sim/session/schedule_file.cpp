// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/session/schedule_file.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "core/base/text.hpp"
#include "sim/module/headers.hpp"
#include "sim/module/model.hpp"
#include "sim/setup/fabric_option.hpp"
#include "sim/support/files.hpp"
#include "sim/workloads/conform/suite.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "verbsim-schedule";
constexpr std::uint64_t format_version = 2;
constexpr std::size_t largest_file_bytes = std::size_t{16} << 20;
constexpr int deepest_nesting = 16;

std::vector<ScheduleFile::StoredFinding> stored_findings(const std::vector<Finding>& findings) {
    std::vector<ScheduleFile::StoredFinding> stored;
    for (const Finding& finding : findings) {
        std::vector<std::string> locks;
        for (const std::string& lock : finding.locks) {
            // As the name would come back from a file, if it is not UTF-8.
            locks.push_back(Json::parse(Json(lock).dump(-1, ' ', false, Json::error_handler_t::replace)));
        }
        stored.push_back({std::string(name_of(finding.kind)), locks});
    }
    return stored;
}

void store_code(Json& entry, const Module& module, const Recording& recording) {
    entry["source_digest"] = module.source_digest;
    entry["code_digest"] = module.code_digest;
    Json& offsets = entry["racing_sites"] = Json::array();
    for (const Site site : recording.schedule.racing_sites) {
        if (machine().image_of(site) == module.image_index) {
            offsets.push_back(site - reinterpret_cast<Site>(module.image.mapping.data()));
        }
    }
}

/// `tree` is the Linux tree's path, or empty.
void store_path(Json& entry, const fs::path& path, const fs::path& folder, const fs::path& tree = {}) {
    entry["path"] = path.string();
    entry["relative_path"] = path.lexically_proximate(folder).string();
    if (!tree.empty() && is_within(path.native(), tree.native())) {
        entry["path_in_tree"] = path.lexically_relative(tree).string();
    }
}

Json store_linux(const Session& session, const Recording& recording, const fs::path& folder) {
    Json entry{{"name", session.core().name()}, {"digest", session.core().digest()}, {"patches", Json::array()}};
    store_path(entry, session.core().headers().roots.tree, folder);
    entry["changed_files"] = session.setup().changed_files;
    for (const Diff& diff : session.setup().diffs) {
        entry["patches"].push_back({{"title", diff.title}, {"text", diff.text}});
    }
    for (const Module& module : session.core().modules()) {
        store_code(entry["modules"].emplace_back(Json{{"name", module.name}}), module, recording);
    }
    return entry;
}

Json store_target(const Target& target, const Recording& recording, const fs::path& folder, const fs::path& tree) {
    Json entry;
    if (target.is_scenario) {
        entry["scenario"] = target.name;
    } else {
        store_path(entry, target.module.source, folder, tree);
    }
    if (!target.driver.empty()) {
        entry["driver"] = true;
    }
    if (target.is_patch) {
        entry["patch"] = true;
    }
    if (target.image >= 0) {
        store_code(entry, target.module, recording);
    }
    return entry;
}

Json store_device(const DeviceChoice& device, const fs::path& folder, const fs::path& tree) {
    Json entry;
    if (device.kind == DeviceChoice::Kind::builtin) {
        entry["profile"] = device.source;
    } else if (device.kind == DeviceChoice::Kind::link) {
        entry["link"] = device.source;
    } else {
        store_path(entry, device.source, folder, tree);
    }
    if (device.kind == DeviceChoice::Kind::profile_file) {
        entry["digest"] = device.profile_digest();
    }
    if (device.model != nullptr) {
        entry["digest"] = device.model->source_digest;
    }
    if (!device.name.empty()) {
        entry["name"] = device.name;
    }
    return entry;
}

std::uint64_t whole_number(const Json& value, std::uint64_t largest = UINT64_MAX) {
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > largest) {
        throw InputError("{} is not a whole number from 0 to {}", value.dump().substr(0, 40), largest);
    }
    return value.get<std::uint64_t>();
}

const Json& list(const Json& value) {
    if (!value.is_array()) {
        throw InputError("{} is not a list", value.dump().substr(0, 40));
    }
    return value;
}

std::uint64_t hexadecimal(const std::string& text, std::string_view what) {
    if (text.empty() || text.size() > 16 || text.find_first_not_of("0123456789abcdef") != std::string::npos) {
        throw InputError("its {} is not a hexadecimal number", what);
    }
    return std::stoull(text, nullptr, 16);
}

Json store_fault(const PlannedFault& planned) {
    Json entry{{"type", kernel::faults::type_names[static_cast<std::size_t>(planned.fault.type)]},
               {"point", fmt::format("{:x}", planned.fault.point)},
               {"visit", planned.fault.visit}};
    if (planned.shallow_image >= 0) {
        entry["suite"] = planned.shallow_image;
    }
    return entry;
}

engine::Deviation parse_deviation(const Json& entry) {
    const auto& names = engine::Deviation::kind_names;
    const auto* kind = std::find(names.begin(), names.end(), entry.at(0).get<std::string>());
    if (kind == names.end()) {
        throw InputError("{} is no kind of deviation", entry.at(0).dump().substr(0, 40));
    }
    return {static_cast<engine::Deviation::Kind>(kind - names.begin()),
            static_cast<std::uint32_t>(whole_number(entry.at(1), UINT32_MAX)),
            static_cast<std::uint32_t>(whole_number(entry.at(2), UINT32_MAX))};
}

PlannedFault parse_fault(const Json& entry) {
    const auto& names = kernel::faults::type_names;
    const auto* type = std::find(names.begin(), names.end(), entry.at("type").get<std::string>());
    if (type == names.end()) {
        throw InputError("{} is no type of fault", entry.at("type").dump().substr(0, 40));
    }
    return {{static_cast<kernel::faults::Type>(type - names.begin()), hexadecimal(entry.at("point"), "fault's point"),
             static_cast<std::uint32_t>(whole_number(entry.at("visit"), UINT32_MAX))},
            entry.contains("suite") ? static_cast<int>(whole_number(entry.at("suite"), INT32_MAX)) : -1};
}

/// Tells where the sources that a schedule names are now.
struct Locator {
    /// The schedule's own.
    fs::path folder;
    SourcePlace preferred;
    /// The Linux tree to use, if there is one.
    fs::path tree;

    std::string operator()(const Json& entry) const {
        if (entry.contains("scenario")) {
            return entry.at("scenario");
        }
        if (entry.contains("path_in_tree")) {
            return tree / entry.at("path_in_tree").get<std::string>();
        }
        const fs::path recorded = entry.at("path").get<std::string>();
        // The suite is part of verbsim, wherever that was installed.
        if (recorded.native().ends_with("/sim/workloads/conform/suite") ||
            recorded.native().ends_with("/sim/conform/suite")) {
            return suite_folder();
        }
        std::error_code error;
        fs::path beside = folder / recorded.filename();
        // The files of a module's folder may have been saved loose.
        if (!fs::exists(beside, error) && !recorded.has_extension() &&
            (fs::exists(folder / "Kbuild", error) || fs::exists(folder / "Makefile", error))) {
            beside = folder;
        }
        const std::array places{(folder / entry.at("relative_path").get<std::string>()).lexically_normal(), beside,
                                recorded};
        for (std::size_t tried = 0; tried < places.size(); ++tried) {
            if (const fs::path& place = places[(static_cast<std::size_t>(preferred) + tried) % places.size()];
                fs::exists(place, error)) {
                return place;
            }
        }
        return recorded;
    }
};

ScheduleFile::StoredModule parse_code(const Json& entry) {
    ScheduleFile::StoredModule module{entry.value("source_digest", ""), entry.value("code_digest", ""), {}};
    const Json offsets = entry.value("racing_sites", Json::array());
    for (const Json& offset : list(offsets)) {
        module.racing_offsets.push_back(whole_number(offset));
    }
    return module;
}

void parse_linux(const Json& entry, ScheduleFile& file) {
    file.linux_name = entry.at("name");
    file.linux_digest = entry.at("digest");
    for (const Json& patch : list(entry.at("patches"))) {
        file.setup.diffs.push_back({patch.at("title"), patch.at("text")});
    }
    file.setup.changed_files = entry.value("changed_files", std::vector<std::string>{});
    for (const Json& module : list(entry.at("modules"))) {
        file.linux_modules.push_back(parse_code(module));
    }
}

ScheduleFile parse(const Json& document, Locator locate) {
    ScheduleFile file;
    if (document.contains("linux")) {
        locate.tree = file.setup.linux_tree = locate.tree.empty() ? locate(document.at("linux")) : locate.tree.string();
        parse_linux(document.at("linux"), file);
    }
    for (const Json& entry : list(document.at("targets"))) {
        // A folder has an entry for each of its modules.
        std::vector<std::string>& words = entry.contains("patch") ? file.setup.patches : file.setup.targets;
        if (const std::string target = locate(entry);
            !entry.contains("driver") && (entry.contains("scenario") || words.empty() || words.back() != target)) {
            words.push_back(target);
        }
        if (!entry.contains("patch")) {
            file.sources.push_back(locate(entry));
        }
        file.modules.push_back(parse_code(entry));
    }
    if (file.modules.empty()) {
        throw InputError("it names no target");
    }
    const Json devices = document.value("devices", Json::array());
    for (const Json& entry : list(devices)) {
        const std::string source = entry.contains("profile") ? entry.at("profile").get<std::string>()
                                   : entry.contains("link")  ? entry.at("link").get<std::string>()
                                                             : locate(entry);
        file.setup.devices.push_back(entry.contains("name") ? source + ":" + entry.at("name").get<std::string>()
                                                            : source);
        file.profile_digests.push_back(entry.value("digest", ""));
    }
    file.setup.fixes = document.at("fixes").get<std::vector<std::string>>();
    for (const Json& entry : list(document.at("parameters"))) {
        file.setup.parameters.push_back({entry.at("name"), entry.at("value")});
    }
    file.setup.fabric = document.value("fabric", "");
    if (!file.setup.fabric.empty()) {
        read_fabric_option(file.setup.fabric);
    }
    if (document.contains("iwpmd")) {
        file.setup.iwpmd = iwpmd_mode_named(document.at("iwpmd").get<std::string>());
    }
    file.setup.race_timeouts = document.at("race_timeouts");
    file.setup.report_races = document.at("check_data_races");
    file.setup.coverage = document.value("coverage", false);
    file.setup.step_limit = whole_number(document.at("max_steps"));
    file.seed = hexadecimal(document.at("seed"), "seed");
    if (document.contains("fault")) {
        file.fault = parse_fault(document.at("fault"));
    }
    for (const Json& turn : list(document.at("turns"))) {
        file.decisions.turns.push_back({static_cast<std::uint32_t>(whole_number(turn.at(0), UINT32_MAX)),
                                        static_cast<std::uint32_t>(whole_number(turn.at(1), UINT32_MAX))});
    }
    for (const Json& number : list(document.at("numbers"))) {
        file.decisions.numbers.push_back(static_cast<std::uint32_t>(whole_number(number, UINT32_MAX)));
    }
    const Json deviations = document.value("deviations", Json::array());
    for (const Json& entry : list(deviations)) {
        file.decisions.deviations.push_back(parse_deviation(entry));
    }
    file.setup.expected_errors = document.value("expected_errors", std::vector<int>{});
    for (const Json& entry : list(document.at("findings"))) {
        file.findings.push_back({entry.at("kind"), entry.at("locks")});
    }
    return file;
}

/// The end of a sentence.
std::string changed_modules(const ScheduleFile& file, const Core& core) {
    if (core.name() != file.linux_name) {
        return ", and is " + core.name();
    }
    std::string names;
    for (std::size_t index = 0; index < std::min(core.modules().size(), file.linux_modules.size()); ++index) {
        if (core.modules()[index].source_digest != file.linux_modules[index].source_digest) {
            names += (names.empty() ? ", in the sources of " : ", ") + core.modules()[index].name;
        }
    }
    return names;
}

void add_sites(const ScheduleFile::StoredModule& stored, const Module& module, Schedule& schedule) {
    for (const std::uint64_t offset : stored.racing_offsets) {
        schedule.racing_sites.push_back(reinterpret_cast<Site>(module.image.mapping.data()) + offset);
    }
}

fs::path folder_of(const fs::path& file) {
    std::error_code error;
    return fs::weakly_canonical(fs::absolute(file, error), error).parent_path();
}

/// Without the library's "[json.exception.parse_error.101] ".
std::string reason(const Json::exception& error) {
    constexpr std::size_t longest = 200;
    const std::string text = error.what();
    return text.substr(text.find("] ") + 2, longest);
}

}  // namespace

void save_schedule(const fs::path& path, const Session& session, const Recording& recording) {
    const Setup& setup = session.setup();
    Json document{{"format", format_name}, {"version", format_version}};
    const fs::path& tree = session.core().headers().roots.tree;
    if (!tree.empty()) {
        document["linux"] = store_linux(session, recording, folder_of(path));
    }
    for (const Target& target : session.targets()) {
        document["targets"].push_back(store_target(target, recording, folder_of(path), tree));
    }
    document["devices"] = Json::array();
    for (const DeviceChoice& device : session.devices()) {
        document["devices"].push_back(store_device(device, folder_of(path), tree));
    }
    document["fixes"] = setup.fixes;
    document["parameters"] = Json::array();
    for (const Parameter& parameter : setup.parameters) {
        document["parameters"].push_back({{"name", parameter.name}, {"value", parameter.value}});
    }
    document["fabric"] = setup.fabric;
    if (setup.iwpmd) {
        document["iwpmd"] = iwpmd_mode_names[static_cast<std::size_t>(*setup.iwpmd)];
    }
    document["race_timeouts"] = setup.race_timeouts;
    document["check_data_races"] = setup.report_races;
    if (setup.coverage) {
        document["coverage"] = true;
    }
    if (!setup.expected_errors.empty()) {
        document["expected_errors"] = setup.expected_errors;
    }
    document["max_steps"] = setup.step_limit;
    if (recording.schedule.fault) {
        document["fault"] = store_fault(*recording.schedule.fault);
    }
    // Text, because many readers of JSON would round a 64-bit number.
    document["seed"] = fmt::format("{:x}", recording.schedule.seed);
    document["turns"] = Json::array();
    for (const engine::Decisions::Turn& turn : recording.schedule.decisions.turns) {
        document["turns"].push_back({turn.task, turn.steps});
    }
    document["numbers"] = recording.schedule.decisions.numbers;
    document["deviations"] = Json::array();
    for (const auto& [kind, occasion, value] : recording.schedule.decisions.deviations) {
        document["deviations"].push_back(
            Json::array({engine::Deviation::kind_names[static_cast<std::size_t>(kind)], occasion, value}));
    }
    document["findings"] = Json::array();
    for (const auto& finding : stored_findings(recording.findings)) {
        document["findings"].push_back({{"kind", finding.kind}, {"locks", finding.locks}});
    }
    std::string text;
    for (const auto& entry : document.items()) {
        text += fmt::format("{}\n  \"{}\": {}", text.empty() ? "{" : ",", entry.key(),
                            entry.value().dump(-1, ' ', false, Json::error_handler_t::replace));
    }
    write_file_atomically(path, text + "\n}\n");
}

ScheduleFile read_schedule(const fs::path& path, SourcePlace place, const std::string& linux_tree) {
    const std::string text = with_plain_line_ends(read_file(path, largest_file_bytes));
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
        throw InputError("{} is empty, so it is no schedule file", path.string());
    }
    Json document;
    try {
        document = Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
            if (depth > deepest_nesting) {
                throw InputError("{} is no schedule file: it nests deeper than {} levels", path.string(),
                                 deepest_nesting);
            }
            return true;
        });
    } catch (const Json::exception& error) {
        throw InputError("{} is no schedule file, or is cut short: {}", path.string(), reason(error));
    }
    if (!document.is_object() || !document.contains("format") || document["format"] != format_name) {
        throw InputError("{} is JSON but no schedule file: it lacks \"format\": \"{}\"", path.string(), format_name);
    }
    // Version 1 lacks only "linux", "deviations" and "expected_errors".
    if (document["version"] != format_version && document["version"] != 1) {
        throw InputError("{} is a schedule file of version {}, and this verbsim reads versions 1 and {}", path.string(),
                         document["version"].dump(), format_version);
    }
    try {
        return parse(document, {folder_of(path), place, linux_tree});
    } catch (const Json::exception& error) {
        throw InputError("the schedule file {} is damaged: {}", path.string(), reason(error));
    } catch (const InputError& error) {
        throw InputError("the schedule file {} is damaged: {}", path.string(), error.what());
    }
}

Schedule bind_schedule(const ScheduleFile& file, const Session& session) {
    const Core& core = session.core();
    if (core.tree() != nullptr &&
        (core.digest() != file.linux_digest || core.modules().size() != file.linux_modules.size())) {
        throw InputError(
            "the tree {} has changed since this schedule was recorded on {}{}; name a checkout of the same source with "
            "--linux, or explore again",
            session.setup().linux_tree, file.linux_name, changed_modules(file, core));
    }
    if (file.modules.size() != session.targets().size()) {
        throw InputError("a target has changed since this schedule was recorded: there were {}, and now there are {}",
                         counted(file.modules.size(), "module"), session.targets().size());
    }
    for (std::size_t index = 0; index < file.profile_digests.size(); ++index) {
        const DeviceChoice& device = session.devices()[index];
        if (device.kind != DeviceChoice::Kind::profile_file &&
            (device.model != nullptr ? device.model->source_digest : "") != file.profile_digests[index]) {
            throw InputError(
                "the hardware model of {} has changed since this schedule was recorded; restore it, or explore again",
                device.source);
        }
        if (device.kind == DeviceChoice::Kind::profile_file && device.profile_digest() != file.profile_digests[index]) {
            throw InputError(
                "the profile {} has changed since this schedule was recorded; restore it, or explore again",
                device.source);
        }
    }
    Schedule schedule{file.seed, {}, file.decisions, file.fault};
    for (std::size_t index = 0; index < file.modules.size(); ++index) {
        const Module& module = session.targets()[index].module;
        if (module.source_digest != file.modules[index].source_digest) {
            throw InputError(
                "the module {} has changed since this schedule was recorded; restore it, or explore it again",
                module.source.string());
        }
        add_sites(file.modules[index], module, schedule);
    }
    for (std::size_t index = 0; index < file.linux_modules.size(); ++index) {
        add_sites(file.linux_modules[index], core.modules()[index], schedule);
    }
    return schedule;
}

bool has_recorded_findings(const ScheduleFile& file, const std::vector<Finding>& findings) {
    std::vector<ScheduleFile::StoredFinding> left = stored_findings(findings);
    return std::all_of(file.findings.begin(), file.findings.end(), [&](const ScheduleFile::StoredFinding& wanted) {
        const auto found = std::find_if(left.begin(), left.end(), [&](const ScheduleFile::StoredFinding& other) {
            return other.kind == wanted.kind && std::is_permutation(other.locks.begin(), other.locks.end(),
                                                                    wanted.locks.begin(), wanted.locks.end());
        });
        if (found == left.end()) {
            return false;
        }
        left.erase(found);
        return true;
    });
}

bool ends_as_recorded(const ScheduleFile& file, const Recording& recording) {
    return stored_findings(recording.findings) == file.findings && recording.schedule.decisions == file.decisions;
}

}  // namespace verbsim::sim
