#include "agent/kinds/kind.hpp"

#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold {

Result<const JobKind*> find_kind(std::string_view name) {
  std::vector<std::string> names;
  for (const JobKind* kind : kJobKinds) {
    if (kind->name == name) return kind;
    names.emplace_back(kind->name);
  }
  return fail(Errc::usage, "there is no job kind {}; {}", name, suggest(name, names, "kinds"));
}

Result<const TableSchema*> find_table(const PlanRequest& request, std::string_view name) {
  const std::string wanted = lower_case(name);
  std::vector<std::string> names;
  for (const TableSchema& table : request.tables) {
    if (table.name == wanted) return &table;
    names.push_back(table.name);
  }
  return fail(Errc::unknown_name, "there is no table {}; {}", wanted, suggest(wanted, names, "tables"));
}

}  // namespace gridfold
