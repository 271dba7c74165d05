// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/overwriting.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/text.hpp"
#include "sim/output/html/report.hpp"
#include "sim/output/lcov.hpp"
#include "sim/output/pcap.hpp"
#include "sim/output/reproducer_file.hpp"
#include "sim/output/trace.hpp"

namespace verbsim::sim {
namespace {

bool is_same_file(const std::string& left, const std::string& right) {
    namespace fs = std::filesystem;
    std::error_code error;
    // A file that is still to be made has only its path to go by.
    return fs::equivalent(left, right, error) ||
           fs::absolute(left, error).lexically_normal() == fs::absolute(right, error).lexically_normal();
}

}  // namespace

void refuse_overwriting(const Request& request) {
    const Setup& setup = request.setup;
    std::vector<std::string> taken;
    for (const auto* inputs : {&setup.targets, &setup.devices, &setup.patches, &request.suppression_files}) {
        std::copy_if(inputs->begin(), inputs->end(), std::back_inserter(taken), [](const std::string& input) {
            std::error_code error;
            return std::filesystem::is_regular_file(input, error);
        });
    }
    for (const auto& [option, path, kind] :
         {std::tuple("--emit", request.emit, reproducer_file), std::tuple("--pcap", request.pcap, capture_file),
          std::tuple("--html", request.html, html::page_file), std::tuple("--trace", request.trace, trace_file)}) {
        if (path.empty()) {
            continue;
        }
        for (const std::string& other : taken) {
            if (is_same_file(path, other)) {
                throw InputError("{} would overwrite {}, which this command also uses", option, other);
            }
        }
        try {
            refuse_to_replace(path, kind);
        } catch (const InputError& error) {
            throw InputError("{}: {}", option, error.what());
        }
        taken.push_back(path);
    }
    if (setup.coverage) {
        refuse_to_replace_coverage(request.out);
    }
}

}  // namespace verbsim::sim
