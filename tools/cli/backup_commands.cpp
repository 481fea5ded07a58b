// gridfold backup and gridfold restore: a node's whole folder as one file, and back.
#include <memory>

#include "agent/columns/calendar.hpp"
#include "agent/node/backup.hpp"
#include "agent/node/enrolment.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

struct BackupOptions {
  std::string file;
  std::string data;
};

std::string moment_of(const BackupSummary& summary) {
  return timestamp_text(summary.taken_at / kNanosPerSecond * kNanosPerSecond);
}

void tell_contents(const BackupSummary& summary) {
  for (const StoredTable& table : summary.tables)
    tell(fmt::format("  {}: {}", table.schema.name, counted(table.rows, "row")));
  for (const Damage& damage : summary.damaged) tell("  warning: " + damage.message);
}

Result<> write_backup(const BackupOptions& options) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  GRIDFOLD_ASSIGN(const Session session, reach_folder(folder, Access::read, kWriterPatience));
  Activity activity("backing up: ",
                    [&options] { return format_bytes(static_cast<double>(bytes_backed_up(options.file))); });
  GRIDFOLD_ASSIGN(const BackupSummary summary, back_up(folder, session.service != nullptr, options.file));
  activity.end();
  tell(fmt::format("{} holds node {} as of {}", options.file, summary.node, moment_of(summary)));
  tell_contents(summary);
  if (is_enrolled(folder)) tell("  it includes the node's secret key: keep it as safe as the node");
  return {};
}

Result<> restore_backup(const BackupOptions& options) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  GRIDFOLD_ASSIGN(FolderLock lock, take_folder(folder));
  GRIDFOLD_ASSIGN(const BackupSummary summary,
                  while_showing("restoring", [&] { return restore(options.file, folder); }));
  lock.keep_folder();
  tell(fmt::format("node {} is restored into {}", summary.node, folder.native()));
  tell_contents(summary);
  tell(fmt::format("  what it took in after {} is not in the backup", moment_of(summary)));
  if (is_enrolled(folder)) {
    tell(fmt::format("it will rejoin without a vote, and shut out its former self\nstart its agent: {}",
                     start_command(folder)));
  }
  return {};
}

}  // namespace

Command backup_command() {
  const auto options = std::make_shared<BackupOptions>();
  return {.name = "backup",
          .summary = "Write this node's tables, settings and key to one file; its agent may keep running",
          .examples = {"gridfold backup /mnt/usb/sub12-monday.backup"},
          .options = {{"FILE", "", "The new file, which only you can read", &options->file, true},
                      data_option(options->data)},
          .run = [options] { return write_backup(*options); }};
}

Command restore_command() {
  const auto options = std::make_shared<BackupOptions>();
  return {.name = "restore",
          .summary = "Make a node's folder from a backup; it overwrites nothing",
          .examples = {"gridfold restore /mnt/usb/sub12-monday.backup --data /var/lib/gridfold"},
          .options = {{"FILE", "", "What gridfold backup wrote", &options->file, true}, data_option(options->data)},
          .run = [options] { return restore_backup(*options); }};
}

}  // namespace gridfold::cli
