#include "tools/cli/folder_owner.hpp"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace gridfold::cli {
namespace {

bool keep_only_capabilities(std::uint32_t mask) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{{{.effective = mask, .permitted = mask}}};
  return ::syscall(SYS_capset, &header, sets.data()) == 0;
}

// With the user's groups, which give the agent its serial ports. The owner of a folder need not have an account.
bool change_user(uid_t user, gid_t fallback_group) {
  const passwd* account = ::getpwuid(user);
  const gid_t group = account != nullptr ? account->pw_gid : fallback_group;
  const int joined = account != nullptr ? ::initgroups(account->pw_name, group) : ::setgroups(0, nullptr);
  return joined == 0 && ::setgid(group) == 0 && ::setuid(user) == 0;
}

}  // namespace

Result<> become_owner_of(const std::filesystem::path& folder, RootKeeps keeps) {
  struct stat found{};
  if (::geteuid() != 0 || ::stat(folder.c_str(), &found) != 0 || found.st_uid == 0) return {};

  const std::string what = "cannot become the owner of " + folder.native();
  if (::prctl(PR_SET_KEEPCAPS, 1L, 0L, 0L, 0L) != 0 || !change_user(found.st_uid, found.st_gid))
    return fail_errno(what);
  // A container's root may not have that power to begin with.
  const bool still_reads = keeps == RootKeeps::reading && keep_only_capabilities(1U << CAP_DAC_READ_SEARCH);
  if (!still_reads && !keep_only_capabilities(0)) return fail_errno(what);
  ::umask(S_IRWXG | S_IRWXO);
  return {};
}

}  // namespace gridfold::cli
