// gridfold check and gridfold salvage: find damage in this node's store, and get past it.
#include <memory>

#include "agent/node/backup.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

struct CheckOptions {
  std::string data;
  StoreCheck request;
};

Result<> check_store(const CheckOptions& options) {
  const Access access = options.request.discard || options.request.trust_clock ? Access::write : Access::read;
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, access, kWriterPatience, Needs::store));
  GRIDFOLD_ASSIGN(const StoreReport report,
                  while_showing("reading the store", [&] { return session.service->check_store(options.request); }));
  for (const std::string& split : report.discarded) tell("given up: " + split);
  for (const std::string& fault : report.faults) tell(fault);
  if (!report.faults.empty()) return fail(Errc::corrupt, "the check found {}", counted(report.faults.size(), "fault"));
  tell(fmt::format("the store is sound: {} in {}", counted(report.rows, "row"),
                   format_bytes(static_cast<double>(report.bytes))));
  return {};
}

Result<> salvage_folder(const std::string& data) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(data));
  GRIDFOLD_ASSIGN(const FolderLock lock, take_folder(folder));
  GRIDFOLD_ASSIGN(const std::vector<std::string> tables,
                  while_showing("salvaging", [&folder] { return salvage(folder); }));
  for (const std::string& table : tables) tell(table);
  if (tables.empty()) tell("no table could be read, so the store is now empty");
  tell(fmt::format("the old store is kept as {}; remove it when you no longer need it\nnext, run gridfold check",
                   (folder / kDamagedStoreFile).native()));
  return {};
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<CheckOptions>();
  return {.name = "check",
          .summary = "Read this node's whole store, and name what is damaged",
          .examples = {"gridfold check", "gridfold check --discard"},
          .options = {data_option(options->data),
                      {"--discard", "", "Give up the damaged splits for good, so that their tables answer again",
                       &options->request.discard},
                      {"--trust-clock", "", "Say that the clock is right, so that keep_days deletes by it",
                       &options->request.trust_clock}},
          .run = [options] { return check_store(*options); }};
}

Command salvage_command() {
  const auto data = std::make_shared<std::string>();
  return {.name = "salvage",
          .summary = "Rebuild a damaged store from what can be read of it; stop the agent first",
          .examples = {"gridfold salvage"},
          .options = {data_option(*data)},
          .run = [data] { return salvage_folder(*data); }};
}

}  // namespace gridfold::cli
