// Reads a TOML file strictly: every key is one that the caller asked for, of its type and in its range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold {

// One table of a file. Ask for every key that it may have, then call `finish` before using the values. A key that is
// absent or wrong reads as nullopt or empty, and the first fault is kept for `finish`.
class TomlReader {
 public:
  // The top level. Each of `settings` is KEY=VALUE or HEADING.KEY=VALUE from a command line, and overrides the file;
  // a heading in double brackets stands for all of its tables.
  [[nodiscard]] static Result<TomlReader> open(const std::filesystem::path& file,
                                               std::span<const std::string> settings = {});
  [[nodiscard]] static Result<TomlReader> parse(const std::string& file, std::string_view contents,
                                                std::span<const std::string> settings = {});

  [[nodiscard]] std::vector<std::string> keys() const;  // For a table whose keys the user chooses.
  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] bool has_table(std::string_view key) const;

  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;  // ["a", "b"]
  [[nodiscard]] std::optional<bool> flag(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key, std::int64_t low, std::int64_t high) const;
  [[nodiscard]] std::optional<double> number(std::string_view key, double low, double high) const;  // 2 or 2.5
  [[nodiscard]] std::vector<double> numbers(std::string_view key, double low, double high) const;   // [2, 2.5]

  [[nodiscard]] TomlReader table(std::string_view key) const;                // [key]; empty where it is absent.
  [[nodiscard]] std::vector<TomlReader> tables(std::string_view key) const;  // [[key]]

  [[nodiscard]] std::string written(std::string_view key) const;  // [key] and all below it, as TOML; empty if absent.

  // A fault that only the caller can see, told as "FILE:LINE: KEY PROBLEM". An absent key has its table's line.
  void refuse(std::string_view key, std::string_view problem) const;

  // For the whole file: a key that nobody asked for, else the first other fault.
  [[nodiscard]] Result<> finish() const;

 private:
  struct Document;
  TomlReader(std::shared_ptr<Document> document, std::size_t section);

  std::shared_ptr<Document> document_;
  std::size_t section_;
};

// `text` as a TOML string, quotes included.
[[nodiscard]] std::string toml_quoted(std::string_view text);

}  // namespace gridfold
