#include "tools/cli/first_boot_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "agent/node/files.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/console.hpp"
#include "tools/field/first_boot.hpp"

namespace gridfold::cli {
namespace {

std::filesystem::path folder_of(const FirstBootOptions& options) {
  return options.folder.empty() ? "first-boot" : options.folder;
}

// Empty where it needs a file.
std::string reason_to_pass_over(const field::ListedNode& node, const FleetStatus& status,
                                const std::filesystem::path& file) {
  if (std::ranges::count(status.nodes, node.name, &NodeStatus::name) > 0) return "is in the cluster already";
  if (std::error_code ignored; !std::filesystem::exists(file, ignored)) return "";
  const std::optional<WallTime> expiry = field::expiry_of(read_small_file(file).value_or(""));
  if (expiry && *expiry <= wall_time()) return "";
  return fmt::format("keeps {}, which is {}; delete it for a new one, as after a withdrawal or for other settings",
                     file.string(), expiry ? "made to last until " + format_wall_time(*expiry) : "no first-boot file");
}

}  // namespace

void discard_first_boot_file(const FirstBootOptions& options, const std::string& name) {
  const std::filesystem::path file = folder_of(options) / (name + ".yaml");
  std::error_code ignored;
  if (field::expiry_of(read_small_file(file).value_or("")) && std::filesystem::remove(file, ignored))
    tell(fmt::format("deleted {}, which no longer lets anyone join", file.string()));
}

Result<> write_first_boot_files(Service& service, const FirstBootOptions& options, const InviteRequest& invitation) {
  GRIDFOLD_ASSIGN(const field::NodeList list, field::read_node_list(options.names_file, options.defaults));
  for (const std::string& note : list.notes) tell(fmt::format("{}: {}", options.names_file, note));
  GRIDFOLD_ASSIGN(const FleetStatus status, service.status());
  const std::filesystem::path folder = folder_of(options);
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) return fail_errno("cannot create " + folder.string());

  std::string paths;
  std::uint64_t written = 0;
  Activity activity("");
  for (const field::ListedNode& node : list.nodes) {
    const std::filesystem::path file = folder / (node.name + ".yaml");
    if (const std::string reason = reason_to_pass_over(node, status, file); !reason.empty()) {
      tell(fmt::format("{} {}", node.name, reason));
      continue;
    }
    activity.set("inviting " + node.name);
    InviteRequest request = invitation;
    if (!node.role.empty()) request.role = node.role;
    request.name = node.name;
    const Result<std::string> token = service.invite(request);
    if (!token && token.error().code == Errc::conflict) {
      tell(token.error().message);
      continue;
    }
    GRIDFOLD_TRY(token);
    GRIDFOLD_TRY(replace_file(file, field::first_boot_file(node, *token), kOwnerOnly));
    paths += file.string() + '\n';
    ++written;
  }
  activity.end();
  GRIDFOLD_TRY(write_output(paths));
  if (written == 0) return {};
  tell(
      fmt::format("wrote {}; each lets one gateway join until {}, so keep them secret\n"
                  "  copy each to its gateway's boot partition as user-data, with its package beside it",
                  counted(written, "first-boot file"),
                  format_wall_time(wall_time() + std::chrono::floor<std::chrono::seconds>(invitation.valid_for))));
  return {};
}

}  // namespace gridfold::cli
