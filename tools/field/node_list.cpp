#include "tools/field/node_list.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/csv_reader.hpp"
#include "agent/ingest/file_source.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/sheet.hpp"
#include "agent/node/addresses.hpp"
#include "agent/node/roles.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"
#include "tools/field/profiles.hpp"

namespace gridfold::field {
namespace {

constexpr std::size_t kMaxListBytes = 2'000'000;  // Ample for the largest cluster, and read without touching the disk.

// Each column's headings, the likeliest first.
constexpr std::array<std::string_view, 6> kListHeadings{
    "name names node nodes node_name gateway gateways gateway_name device",
    "host hosts hostname hostnames host_name ssh ip ip_address",
    "site",
    "role",
    "profile",
    "advertise"};

using ListPlaces = std::map<std::string_view, std::size_t>;  // By a column's first heading.

struct ListSheet {
  std::vector<KeptRow> rows;  // Below the header.
  KeptRow header;
  ListPlaces places;  // Empty where there is no header.
  bool has_title = false;
};

bool is_host_text(std::string_view host) {
  const auto fits = [](char letter) {
    return !name_problem({&letter, 1}) || std::string_view("@:%[]").find(letter) != std::string_view::npos;
  };
  return !host.empty() && !host.starts_with('-') &&
         std::ranges::all_of(host.substr(host.starts_with("ssh://") ? 6 : 0), fits);
}

// "pi@north.example" and "ssh://north.example:2222" are north.example.
std::string name_of_host(std::string_view host) {
  const bool is_url = host.starts_with("ssh://");
  host.remove_prefix(is_url ? 6 : 0);
  host.remove_prefix(host.rfind('@') + 1);
  if (is_url && !host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  std::string name(host);
  std::erase_if(name, [](char letter) { return letter == '[' || letter == ']'; });
  std::ranges::replace_if(name, [](char letter) { return letter == ':' || letter == '%'; }, '-');
  return name;
}

ListPlaces places_in(const KeptRow& row) {
  ListPlaces places;
  for (const std::string_view headings : kListHeadings) {
    const std::vector<std::string_view> words = split_at(headings, ' ');
    for (const std::string_view word : words) {
      const auto cell = std::ranges::find(row.cells, word, [](const std::string& text) { return normal_name(text); });
      if (cell != row.cells.end()) places.emplace(words.front(), static_cast<std::size_t>(cell - row.cells.begin()));
    }
  }
  return places.contains("name") || places.contains("host") ? places : ListPlaces();
}

// Rows lose their empty cells at the end, and a comment after the first.
Result<std::vector<KeptRow>> list_rows(const std::string& text, char separator) {
  const ByteSource source = source_of(text);
  Input input(source, {});
  CsvReader reader(input, separator);
  for (std::vector<KeptRow> rows;;) {
    GRIDFOLD_ASSIGN(const bool more, reader.next());
    if (!more) return rows;
    KeptRow row{reader.line(), {reader.cells().begin(), reader.cells().end()}};
    while (row.cells.back().empty()) row.cells.pop_back();
    std::string& first = row.cells.front();
    if (first.starts_with('#') && (first != "#" || row.cells.size() == 1)) continue;  // A lone # heads a column.
    if (const std::size_t blank = first.find_first_of(" \t"), mark = first.find("# ");
        mark != std::string::npos && first.find_first_not_of(" \t", blank) == mark) {
      row.cells = {first.substr(0, blank)};
    }
    rows.push_back(std::move(row));
  }
}

// A lone word such as "gateways" may be a title above the header, and below a node it is a node too.
ListSheet with_header_found(std::vector<KeptRow> rows) {
  auto header = std::ranges::find_if(rows, [](const KeptRow& row) {
    return row.cells.size() > 1 ? !places_in(row).empty() : is_among(normal_name(row.cells.front()), "name host");
  });
  if (header == rows.end()) {
    header = std::ranges::find_if(
        rows, [](const KeptRow& row) { return is_host_text(row.cells.front()) || !places_in(row).empty(); });
  }
  if (header == rows.end() || places_in(*header).empty()) return {.rows = std::move(rows)};
  return {{header + 1, rows.end()}, *header, places_in(*header), header != rows.begin()};
}

// By the separator under which the header names most columns.
Result<ListSheet> list_sheet(const std::string& text) {
  Result<ListSheet> best = list_rows(text, ',').map(with_header_found);
  for (const char separator : {';', '\t', '|'}) {
    Result<ListSheet> other = list_rows(text, separator).map(with_header_found);
    if (other && other->places.size() > (best ? best->places.size() : 0)) best = std::move(other);
  }
  return best;
}

std::vector<std::string> notes_on(const ListSheet& sheet) {
  if (sheet.places.empty()) return {};
  std::vector<std::string> known;
  for (const std::string_view headings : kListHeadings) known.emplace_back(headings.substr(0, headings.find(' ')));
  std::vector<std::string> notes;
  if (sheet.header.cells.size() == 1 || sheet.has_title) {
    notes.push_back(fmt::format("line {} is taken for the header, and the nodes begin below it", sheet.header.line));
  }
  for (std::size_t place = 0; place < sheet.header.cells.size(); ++place) {
    const std::string& heading = sheet.header.cells[place];
    if (heading.empty() || std::ranges::count(sheet.places, place, &ListPlaces::value_type::second) > 0) continue;
    notes.push_back(fmt::format("the column {} is not used; {}", heading, suggest(heading, known, "columns")));
  }
  return notes;
}

std::vector<std::string> cautions_on(const Config& config) {
  std::vector<std::string> cautions;
  for (const std::string& file : files_named_in(config)) {
    cautions.push_back(fmt::format("the settings name {}, which is not sent along; put it on each gateway", file));
  }
  if (config.dial_out_only && config.monthly_mb == 0) {
    cautions.emplace_back(
        "without monthly_mb a link counts as free, and may be sent other nodes' copies; on LTE use --profile "
        "lte-gateway");
  }
  return cautions;
}

class ListedRow {
 public:
  ListedRow(const ListSheet& sheet, const KeptRow& row) : sheet_(sheet), row_(row) {}

  [[nodiscard]] Result<ListedNode> node(const ListDefaults& defaults, const std::filesystem::path& folder) const {
    GRIDFOLD_ASSIGN(ListedNode node, identity());
    node.role = lower_case(cell("role"));
    if (!node.role.empty()) GRIDFOLD_TRY(parse_role(node.role));
    GRIDFOLD_ASSIGN(Profile profile,
                    cell("profile").empty() ? load_profile(defaults.profile) : load_profile(cell("profile"), folder));
    Config& config = profile.config;
    config.name = node.name;
    node.options = {"--name=" + node.name};
    for (const auto& [column, setting] : {std::pair("site", &config.site), std::pair("advertise", &config.advertise)}) {
      if (cell(column).empty()) continue;
      *setting = cell(column);
      node.options.push_back(fmt::format("--{}={}", column, *setting));
    }
    if (defaults.dial_out_only) node.options.emplace_back("--dial-out-only");
    node.dial_out_only = config.dial_out_only |= defaults.dial_out_only;
    GRIDFOLD_TRY(check_config(config));
    node.settings = config_text(config, profile.text);
    node.cautions = cautions_on(config);
    return node;
  }

 private:
  [[nodiscard]] std::string cell(std::string_view column) const {
    const auto place = sheet_.places.find(column);
    return place != sheet_.places.end() && place->second < row_.cells.size() ? row_.cells[place->second] : "";
  }

  [[nodiscard]] Result<ListedNode> identity() const {
    if (sheet_.places.empty() && row_.cells.size() > 1) {
      return fail(Errc::bad_input, "put one node on a line, or start the file with a header such as name,host,site");
    }
    if (!sheet_.places.empty() && row_.cells.size() > sheet_.header.cells.size()) {
      return fail(Errc::bad_input, "the row has more cells than the header; give each column a heading");
    }
    ListedNode node{.name = cell("name"), .host = sheet_.places.empty() ? row_.cells.front() : cell("host")};
    if (node.name.empty() && node.host.empty()) return fail(Errc::bad_input, "the row has neither a name nor a host");
    if (node.host.empty()) node.host = node.name;
    if (!is_host_text(node.host)) {
      return fail(Errc::bad_input,
                  "\"{}\" is no name or host; write it like sub-12 or pi@192.0.2.7, in ASCII and without spaces",
                  node.host);
    }
    if (node.name.empty()) node.name = name_of_host(node.host);
    return node;
  }

  const ListSheet& sheet_;
  const KeptRow& row_;
};

Result<NodeList> parse_node_list(const std::string& text, const ListDefaults& defaults,
                                 const std::filesystem::path& folder) {
  if (text.size() > kMaxListBytes)
    return fail(Errc::limit, "it is over {}; is it the right file?", format_bytes(kMaxListBytes));
  if (text.find('\0') != std::string::npos) {
    return fail(Errc::unsupported, "it is a spreadsheet or UTF-16; save it as CSV or text, in UTF-8");
  }
  GRIDFOLD_ASSIGN(const ListSheet sheet, list_sheet(text));
  NodeList list{.notes = notes_on(sheet)};
  std::map<std::string, std::int64_t> lines;  // Letter case tells neither hosts apart, nor files on a memory card.
  for (const KeptRow& row : sheet.rows) {
    if (row.cells == sheet.header.cells) continue;  // Files that were joined repeat it.
    Result<ListedNode> node = ListedRow(sheet, row).node(defaults, folder);
    if (!node) return fail_at(row.line, "{}", node.error().message);
    for (const std::string& word : {"the name " + node->name, "the host " + node->host}) {
      const auto [first, is_new] = lines.emplace(lower_case(word), row.line);
      if (!is_new) return fail_at(row.line, "{} is in line {} too; each node needs its own", word, first->second);
    }
    for (const std::string& caution : node->cautions) {
      if (std::ranges::count(list.notes, caution) == 0) list.notes.push_back(caution);
    }
    list.nodes.push_back(std::move(*node));
    if (list.nodes.size() > kMaxNodes) return fail(Errc::limit, "a cluster has at most {}", counted(kMaxNodes, "node"));
  }
  if (list.nodes.empty()) return fail(Errc::bad_input, "it lists no node; put one on each line");
  return list;
}

}  // namespace

Result<NodeList> read_node_list(const std::filesystem::path& file, const ListDefaults& defaults) {
  GRIDFOLD_TRY(load_profile(defaults.profile));  // So that no line is blamed for it.
  GRIDFOLD_ASSIGN(const ByteSource source, open_for_import(file));
  Result<NodeList> list = read_up_to(source, kMaxListBytes + 1).and_then([&](const std::string& text) {
    return parse_node_list(std::string(without_byte_order_mark(text)), defaults, file.parent_path());
  });
  if (!list) list.error().message.insert(0, file.string() + ": ");
  return list;
}

}  // namespace gridfold::field
