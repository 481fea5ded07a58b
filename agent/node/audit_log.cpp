#include "agent/node/audit_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "agent/api/printable.hpp"
#include "agent/node/log.hpp"
#include "agent/node/roles.hpp"
#include "agent/node/token.hpp"
#include "coordinator/trust/order.hpp"
#include "schema/descriptor.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxAuditTextBytes = 2000;  // Of one query; the rest is left out.

}  // namespace

AuditLog::AuditLog(const std::filesystem::path& folder, const Record& record) : file_(folder / kAuditFile) {
  remember(record);
}

void AuditLog::write(std::string_view who, std::string_view what) const {
  std::string line = format_wall_time(wall_time()) + ' ';
  api::append_printable(line, fmt::format("{}: {}", who, what.substr(0, kMaxAuditTextBytes)));
  line += '\n';
  std::error_code error;
  if (std::filesystem::file_size(file_, error) + line.size() > kMaxAuditBytes && !error) {
    std::filesystem::rename(file_, file_.string() + ".1", error);
  }
  const Descriptor out(::open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (::write(out.get(), line.data(), line.size()) < 0) log_event("cannot write {}", file_.string());
}

void AuditLog::note_record(const Record& record) {
  for (NodeId id{raw(last_id_) + 1}; const Member* member = record.find(id); id = NodeId{raw(id) + 1}) {
    write_signed(record, member->grant,
                 fmt::format("invited {} as {}{}", member->name, role_name(member->role),
                             member->replaces != NodeId{} ? ", in place of the old one" : ""));
  }
  for (const auto& [id, member] : record.former) {
    if (!former_.contains(id)) write_signed(record, member.removal, "removed " + member.name);
  }
  if (record.recovery != recovery_) write_signed(record, record.recovery, "recovered the cluster");
  remember(record);
}

void AuditLog::write_signed(const Record& record, const Bytes& order, const std::string& what) const {
  const Result<Order> read = read_order(order);
  if (!read) return;
  const std::string who = read->issuer == kRecoveryIssuer ? "the recovery key" : record.name_of(read->issuer);
  log_event("{} has {}", who, what);
  write(who, what);
}

void AuditLog::remember(const Record& record) {
  last_id_ = record.last_id();
  for (const auto& [id, member] : record.former) former_.insert(id);
  recovery_ = record.recovery;
}

}  // namespace gridfold
