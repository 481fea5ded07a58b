#include "tools/cli/session.hpp"

#include "agent/api/client.hpp"
#include "agent/node/enrolment.hpp"
#include "agent/node/node.hpp"

namespace gridfold::cli {

Result<Session> reach_folder(const std::filesystem::path& folder, Access access, Duration patience) {
  Session session;
  // An agent that is starting holds the lock before it listens, so each round tries both.
  GRIDFOLD_TRY(wait_for_folder(folder, patience, [&]() -> Result<bool> {
    GRIDFOLD_ASSIGN(session.service, api::connect(folder));
    if (session.service) return true;
    GRIDFOLD_ASSIGN(session.lock, FolderLock::try_take(folder, access));
    return session.lock.has_value();
  }));
  return session;
}

Result<Session> open_session(const std::string& data, Access access, Duration patience, Needs needs) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(data));
  GRIDFOLD_ASSIGN(Session session, reach_folder(folder, access, patience));
  if (session.service) return session;

  if (needs == Needs::cluster && is_enrolled(folder)) {
    return fail(Errc::io, "{} belongs to a cluster, but its agent is not running; start it: {}", folder.native(),
                start_command(folder));
  }
  GRIDFOLD_ASSIGN(session.service, open_node({.folder = folder, .read_only = access == Access::read}));
  return session;
}

}  // namespace gridfold::cli
