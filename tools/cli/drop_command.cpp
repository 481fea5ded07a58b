// gridfold drop: removes this node's rows of a table.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>

#include "agent/node/enrolment.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

struct DropOptions {
  std::string table;
  std::string data;
  bool confirmed = false;
};

Result<> confirm(const std::string& table, const std::filesystem::path& folder) {
  if (::isatty(STDIN_FILENO) == 0) {
    return fail(Errc::usage, "this removes the rows of {} in {} for good; say --yes to go on", table, folder.native());
  }
  tell(fmt::format("remove the rows of {} in {} for good? [y/N]", table, folder.native()));
  std::array<char, 64> line{};
  const std::string_view answer = std::fgets(line.data(), line.size(), stdin) != nullptr ? line.data() : "";
  if (answer == "y\n" || answer == "Y\n" || answer == "yes\n") return {};
  return fail(Errc::cancelled, "nothing was dropped");
}

Result<> drop(const DropOptions& options) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  if (!options.confirmed) GRIDFOLD_TRY(confirm(options.table, folder));
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::write, kWriterPatience));
  GRIDFOLD_ASSIGN(const std::uint64_t rows, session.service->drop(options.table));
  tell(fmt::format("{} of {} removed from this node", counted(rows, "row"), options.table));
  if (is_enrolled(folder)) {
    tell("  the cluster keeps the table's key and zone; to change those, import under another table name");
  }
  return {};
}

}  // namespace

Command drop_command() {
  const auto options = std::make_shared<DropOptions>();
  return {.name = "drop",
          .summary = "Remove this node's rows of a table",
          .examples = {"gridfold drop readings", "gridfold drop readings --yes"},
          .options = {{"TABLE", "", "The table; other nodes keep their rows of it", &options->table, true},
                      data_option(options->data),
                      {"--yes", "", "Do not ask first; needed where there is no terminal", &options->confirmed}},
          .run = [options] { return drop(*options); }};
}

}  // namespace gridfold::cli
