#include "agent/node/toml_reader.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "agent/node/files.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// A value that is not TOML is text, so that a shell needs no second pair of quotes.
void assign(toml::table& table, std::string_view key, std::string_view value) {
  try {
    const toml::table parsed = toml::parse(fmt::format("value = {}", value));
    table.insert_or_assign(key, *parsed.get("value"));
  } catch (const toml::parse_error&) {
    table.insert_or_assign(key, value);
  }
}

Result<> apply_setting(toml::table& root, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == 0 || equals == std::string_view::npos) return fail(Errc::usage, "{} must read KEY=VALUE", setting);
  const std::string_view path = setting.substr(0, equals);
  const std::size_t dot = path.find('.');
  const auto assign_in = [&](toml::table& table) { assign(table, path.substr(dot + 1), setting.substr(equals + 1)); };
  if (dot == std::string_view::npos) {
    assign_in(root);
    return {};
  }
  toml::node& heading = root.emplace<toml::table>(path.substr(0, dot)).first->second;
  if (heading.is_table()) {
    assign_in(*heading.as_table());
  } else if (heading.is_array_of_tables()) {
    for (toml::node& table : *heading.as_array()) assign_in(*table.as_table());
  } else {
    return fail(Errc::usage, "{}: {} is not a heading", setting, path.substr(0, dot));
  }
  return {};
}

}  // namespace

struct TomlReader::Document {
  struct Section {
    const toml::table* table;
    std::string place;   // "under [limits]"
    std::string prefix;  // Of the headings within it: "table."
    std::vector<std::string> asked;

    [[nodiscard]] bool knows(std::string_view key) const { return std::ranges::find(asked, key) != asked.end(); }
  };

  const toml::node* ask(std::size_t section, std::string_view key) {
    if (!sections[section].knows(key)) sections[section].asked.emplace_back(key);
    return sections[section].table->get(key);
  }

  std::size_t add(const toml::table& table, std::string place, std::string prefix = "") {
    sections.push_back({&table, std::move(place), std::move(prefix), {}});
    return sections.size() - 1;
  }

  [[nodiscard]] std::string cure_for_unknown(const Section& section, std::string_view key) const {
    const auto home = std::ranges::find_if(sections, [key](const Section& other) { return other.knows(key); });
    return home == sections.end() ? suggest(key, section.asked, "keys here") : "it belongs " + home->place;
  }

  // What a setting has made has no line.
  [[nodiscard]] std::string place_of(const toml::source_region& source) const {
    return source.begin ? fmt::format("{}:{}", file, source.begin.line) : file + ", as changed on the command line";
  }

  std::string file;
  toml::table root;
  toml::table empty;
  std::vector<Section> sections;
  std::optional<Error> fault;
};

TomlReader::TomlReader(std::shared_ptr<Document> document, std::size_t section)
    : document_(std::move(document)), section_(section) {}

Result<TomlReader> TomlReader::open(const std::filesystem::path& file, std::span<const std::string> settings) {
  GRIDFOLD_ASSIGN(const std::string contents, read_small_file(file));
  return parse(file.string(), contents, settings);
}

Result<TomlReader> TomlReader::parse(const std::string& file, std::string_view contents,
                                     std::span<const std::string> settings) {
  auto document = std::make_shared<Document>();
  document->file = file;
  try {
    document->root = toml::parse(contents);
  } catch (const toml::parse_error& error) {
    return fail(Errc::bad_input, "{}:{}: this is not TOML, which reads key = \"text\" or key = 12 ({})", document->file,
                error.source().begin.line, error.description());
  }
  for (const std::string& setting : settings) GRIDFOLD_TRY(apply_setting(document->root, setting));
  return TomlReader(document, document->add(document->root, "at the top, before any [heading]"));
}

std::vector<std::string> TomlReader::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, node] : *document_->sections[section_].table) names.emplace_back(key.str());
  return names;
}

std::string TomlReader::written(std::string_view key) const {
  if (!has_table(key)) return "";
  std::ostringstream text;
  text << '\n' << toml::table{{key, *document_->ask(section_, key)->as_table()}} << '\n';
  return text.str();
}

bool TomlReader::has(std::string_view key) const { return document_->ask(section_, key) != nullptr; }

bool TomlReader::has_table(std::string_view key) const { return has(key) && document_->ask(section_, key)->is_table(); }

std::optional<std::string> TomlReader::text(std::string_view key) const {
  const toml::node* node = document_->ask(section_, key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) refuse(key, "must be text in double quotes");
  return node->value_exact<std::string>();
}

std::vector<std::string> TomlReader::texts(std::string_view key) const {
  const toml::node* node = document_->ask(section_, key);
  if (node == nullptr) return {};
  const toml::array* items = node->as_array();
  if (items == nullptr || !(items->empty() || items->is_homogeneous(toml::node_type::string))) {
    refuse(key, R"(must be a list of texts, such as ["a", "b"])");
    return {};
  }
  std::vector<std::string> values;
  for (const toml::node& item : *items) values.push_back(item.as_string()->get());
  return values;
}

std::optional<bool> TomlReader::flag(std::string_view key) const {
  const toml::node* node = document_->ask(section_, key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) refuse(key, "must be true or false, without quotes");
  return node->value_exact<bool>();
}

std::optional<std::int64_t> TomlReader::integer(std::string_view key, std::int64_t low, std::int64_t high) const {
  const toml::node* node = document_->ask(section_, key);
  if (node == nullptr) return std::nullopt;
  const auto value = node->value_exact<std::int64_t>();
  if (value && *value >= low && *value <= high) return value;
  refuse(key,
         fmt::format("must be a whole number from {} to {}{}", low, high, node->is_string() ? ", without quotes" : ""));
  return std::nullopt;
}

std::optional<double> TomlReader::number(std::string_view key, double low, double high) const {
  const toml::node* node = document_->ask(section_, key);
  if (node == nullptr) return std::nullopt;
  const auto value = node->value<double>();
  if (value && *value >= low && *value <= high) return value;
  refuse(key, fmt::format("must be a number from {} to {}{}", low, high, node->is_string() ? ", without quotes" : ""));
  return std::nullopt;
}

std::vector<double> TomlReader::numbers(std::string_view key, double low, double high) const {
  const toml::node* node = document_->ask(section_, key);
  if (node == nullptr) return {};
  const auto fits = [&](const toml::node& item) {
    const auto value = item.value<double>();
    return value && *value >= low && *value <= high;
  };
  if (!node->is_array() || !std::all_of(node->as_array()->begin(), node->as_array()->end(), fits)) {
    refuse(key, fmt::format("must be a list of numbers from {} to {}", low, high));
    return {};
  }
  std::vector<double> values;
  for (const toml::node& item : *node->as_array()) values.push_back(item.value_or(0.0));
  return values;
}

TomlReader TomlReader::table(std::string_view key) const {
  const toml::node* node = document_->ask(section_, key);
  const toml::table* found = node == nullptr ? &document_->empty : node->as_table();
  if (found == nullptr) refuse(key, fmt::format("must be a heading: [{}]", key));
  const std::string heading = document_->sections[section_].prefix + std::string(key);
  return {document_, document_->add(found == nullptr ? document_->empty : *found, fmt::format("under [{}]", heading),
                                    heading + ".")};
}

std::vector<TomlReader> TomlReader::tables(std::string_view key) const {
  const toml::node* node = document_->ask(section_, key);
  if (node == nullptr) return {};
  if (!node->is_array_of_tables()) {
    refuse(key, fmt::format("must be a heading in double brackets: [[{}]]", key));
    return {};
  }
  std::vector<TomlReader> readers;
  for (const toml::node& item : *node->as_array()) {
    readers.push_back({document_, document_->add(*item.as_table(), fmt::format("under [[{}]]", key))});
  }
  return readers;
}

void TomlReader::refuse(std::string_view key, std::string_view problem) const {
  if (document_->fault) return;
  const toml::table& own = *document_->sections[section_].table;
  const toml::node* node = own.get(key);
  const std::string place = node != nullptr
                                ? document_->place_of(node->source())
                                : fmt::format("{}:{}", document_->file, std::max<unsigned>(1, own.source().begin.line));
  document_->fault = Error{Errc::bad_input, fmt::format("{}: {} {}", place, key, problem)};
}

Result<> TomlReader::finish() const {
  // Unknown keys come first, because a misspelt key often causes the other fault.
  for (const Document::Section& section : document_->sections) {
    for (const auto& [key, node] : *section.table) {
      if (section.knows(key.str())) continue;
      return fail(Errc::bad_input, "{}: unknown key {}; {}", document_->place_of(key.source()), key.str(),
                  document_->cure_for_unknown(section, key.str()));
    }
  }
  if (const auto& fault = document_->fault) return Failure(*fault);
  return {};
}

std::string toml_quoted(std::string_view text) {
  const toml::value<std::string> value{std::string(text)};
  std::ostringstream out;
  out << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace gridfold
