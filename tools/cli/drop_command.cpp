// gridfold drop: removes this node's rows of a table.
#include <memory>

#include "agent/node/enrolment.hpp"
#include "schema/text.hpp"
#include "tools/cli/confirmation.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

struct DropOptions {
  std::string table;
  std::string data;
  bool confirmed = false;
};

Result<> drop(const DropOptions& options) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  if (!options.confirmed)
    GRIDFOLD_TRY(confirm(fmt::format("remove the rows of {} in {} for good", options.table, folder.native())));
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::write, kWriterPatience));
  GRIDFOLD_ASSIGN(const std::uint64_t rows, session.service->drop(options.table));
  tell(fmt::format("{} of {} removed from this node", counted(rows, "row"), options.table));
  if (is_enrolled(folder)) {
    tell(fmt::format("  the cluster keeps its key and zone until an operator runs DROP TABLE or gridfold forget {}",
                     options.table));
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
                      yes_option(options->confirmed)},
          .run = [options] { return drop(*options); }};
}

}  // namespace gridfold::cli
