// Imports strings into the table `t` of a scratch store.
#pragma once

#include "agent/ingest/import.hpp"
#include "tests/agent/store/table_text.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

struct Importer {
  Scratch scratch;
  std::unique_ptr<Store> store = must(Store::open(scratch.path(), "n1"));
  ImportContext context{.memory_bytes = 48 * kMegabyte};

  Result<ImportSummary> attempt(std::string_view contents, ImportRequest request = {}) {
    if (request.table.empty()) request.table = "t";
    if (request.file_name.empty()) request.file_name = "f.csv";
    const ByteSource source = [&contents](std::span<char> into) -> Result<std::size_t> {
      const std::size_t count = contents.copy(into.data(), std::min<std::size_t>(into.size(), 4093));
      contents.remove_prefix(count);
      return count;
    };
    return import_file(*store, request, source, context);
  }

  ImportSummary import(std::string_view contents, const ImportRequest& request = {}) {
    return must(attempt(contents, request));
  }

  // The message of an import that must fail and change nothing.
  std::string refusal(std::string_view contents, const ImportRequest& request = {}) {
    const std::string before = table();
    const Error error = must_fail(attempt(contents, request));
    CHECK((table() == before));
    return error.message;
  }

  std::string table() { return table_text(*store, "t"); }
};

inline std::string notes_of(const ImportSummary& summary) {
  std::string all;
  for (const std::string& note : summary.notes) all += note + "\n";
  return all;
}

}  // namespace gridfold::test
