#include "agent/api/job_effects.hpp"

#include "agent/kinds/kind.hpp"
#include "agent/sql/deletion.hpp"

namespace gridfold {

bool is_deletion(const JobRequest& request) {
  return request.kind == "sql" && request.arguments.size() == 1 && sql::is_deletion(request.arguments[0]);
}

Result<> check_only_reads(const JobRequest& request) {
  const auto refuse = [](std::string_view what) {
    return fail(Errc::usage, "this call may only read, so it cannot {}; use the gridfold command on the node", what);
  };
  const Result<const JobKind*> kind = find_kind(request.kind);
  if (!request.files.empty() || (kind && (*kind)->load_with_programs != nullptr)) return refuse("run a program");
  if (is_deletion(request)) return refuse("delete rows or drop a table");
  if (request.detach) return refuse("detach a job, whose result would push others' out");
  return {};
}

}  // namespace gridfold
