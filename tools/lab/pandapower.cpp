#include "tools/lab/pandapower.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/node/files.hpp"

namespace gridfold::lab {
namespace {

using nlohmann::json;

// A table is JSON again, inside a string. Throws where anything is missing.
void add_elements(const json& wrapped, const char* from, const char* to, const char* km, std::vector<PairRow>& rows) {
  const json table = json::parse(wrapped.at("_object").get_ref<const std::string&>());
  const auto columns = table.at("columns").get<std::vector<std::string>>();
  for (const json& row : table.at("data")) {
    const auto cell = [&](const char* column) {
      return row.at(static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin())).get<double>();
    };
    rows.push_back(
        {fmt::format("{}", cell(from)), fmt::format("{}", cell(to)), km == nullptr ? 0 : std::max(0.0, cell(km))});
  }
}

}  // namespace

Result<std::vector<PairRow>> read_pandapower(const std::filesystem::path& file) {
  GRIDFOLD_ASSIGN(const std::string text, read_small_file(file));
  std::vector<PairRow> rows;
  try {
    const json grid = json::parse(text);
    add_elements(grid.at("_object").at("line"), "from_bus", "to_bus", "length_km", rows);
    add_elements(grid.at("_object").at("trafo"), "hv_bus", "lv_bus", nullptr, rows);
  } catch (const json::exception& error) {
    return fail(Errc::bad_input, "{} is not a grid saved by pandapower: {:.200}", file.string(), error.what());
  }
  if (rows.empty()) return fail(Errc::bad_input, "{} has no lines or transformers", file.string());
  return rows;
}

}  // namespace gridfold::lab
