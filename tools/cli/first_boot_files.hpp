// gridfold invite --names: an invitation for each gateway of a list, in a cloud-init file.
#pragma once

#include <string>

#include "agent/api/service.hpp"
#include "tools/field/node_list.hpp"

namespace gridfold::cli {

struct FirstBootOptions {
  std::string names_file;
  std::string folder;
  field::ListDefaults defaults;
};

// Prints the paths of the files that it writes. It passes over members, former ones, and files whose invitation is
// still good.
[[nodiscard]] Result<> write_first_boot_files(Service& service, const FirstBootOptions& options,
                                              const InviteRequest& invitation);

// After a withdrawal, so that the next run writes a new one.
void discard_first_boot_file(const FirstBootOptions& options, const std::string& name);

}  // namespace gridfold::cli
