#include "agent/kinds/kind.hpp"

#include "schema/text.hpp"

namespace gridfold {

Result<const JobKind*> find_kind(std::string_view name) {
  std::vector<std::string> names;
  for (const JobKind* kind : {&kSqlKind, &kWordCountKind, &kEmptyKind}) {
    if (kind->name == name) return kind;
    names.emplace_back(kind->name);
  }
  return fail(Errc::usage, "there is no job kind {}; {}", name, suggest(name, names, "kinds"));
}

}  // namespace gridfold
