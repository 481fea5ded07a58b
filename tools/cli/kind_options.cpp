#include "tools/cli/kind_options.hpp"

#include <algorithm>

#include "agent/kinds/kind.hpp"
#include "tools/cli/job_options.hpp"

namespace gridfold::cli {

std::vector<Option> KindOptions::declare() {
  std::vector<Option> options;
  for (const JobKind* kind : kJobKinds) {
    for (const KindOption& own : kind->options) {
      const std::string name(own.name);
      const std::string help = fmt::format("{}: {}", kind->name, own.help);
      if (const auto shared = std::ranges::find(options, "--" + name, &Option::name); shared != options.end()) {
        const std::size_t same = shared->help.find(fmt::format(": {}", own.help));
        same != std::string::npos ? shared->help.insert(same, fmt::format(", {}", kind->name))
                                  : shared->help += '\n' + help;
      } else if (own.value_name.empty()) {
        options.push_back({"--" + name, "", help, &flags_[name]});
      } else {
        options.push_back({"--" + name, std::string(own.value_name), help, &values_[name]});
      }
    }
  }
  for (Option& option : options) option.heading = kKindsHeading;
  return options;
}

Result<> KindOptions::fill(JobRequest& request) {
  GRIDFOLD_TRY(read_shipped_files(values_[std::string(kFileOptionName)], request));
  request.options = values_;
  std::erase_if(request.options, [](const auto& option) { return option.second.empty(); });
  for (const auto& [name, given] : flags_) {
    if (given) request.options[name] = {"true"};
  }
  return {};
}

}  // namespace gridfold::cli
