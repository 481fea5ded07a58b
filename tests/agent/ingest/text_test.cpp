// Text tables: lines byte for byte, and files that come again.
#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

const std::string kColumns = "file:VARCHAR line_number:BIGINT line:VARCHAR\n";
const ImportRequest kLog{.file_name = "logs/a.txt", .text = true};

TEST_CASE_FIXTURE(Importer, "lines are kept byte for byte") {
  import("\xEF\xBB\xBF one \r\n\n\"二\",", kLog);
  CHECK(table() == kColumns + "a.txt|1|\xEF\xBB\xBF one \r\na.txt|2|\na.txt|3|\"二\",\n");
  CHECK_CONTAINS(refusal("ok\n\xC3(\n", {.text = true}), "line 2: '\\xC3(' is not UTF-8");
  CHECK_CONTAINS(refusal("ok\n", {.text = true, .zone = "UTC"}), "--text takes no other options");
}

TEST_CASE_FIXTURE(Importer, "a file that comes again adds only its new lines, and another of its name is refused") {
  import("one\ntwo\n", kLog);
  const ImportSummary grown = import("one\ntwo\nthree\n", {.file_name = "/var/logs/a.txt", .text = true});
  CHECK((grown.rows_added == 1 && grown.rows_repeated == 2));
  CHECK_CONTAINS(refusal("one\n2\n", kLog), "line 2 differs from that of the stored file 'a.txt'");

  import("b\n", {.file_name = "a.txt", .text = true, .tags = {"file=b.txt"}});
  CHECK(import("1\n", {.file_name = "a.txt", .text = true, .on_conflict = "replace"}).rows_replaced == 1);
  CHECK(table() == kColumns + "a.txt|1|1\nb.txt|1|b\n");
}

TEST_CASE_FIXTURE(Importer, "a long file is cut into splits of about a megabyte") {
  std::string file;
  for (int i = 0; file.size() < 3'500'000; ++i)
    file += fmt::format("{} {:x<{}}\n", i, "", i == 9000 ? 300'000 : i % 150);
  import(file, kLog);
  std::string stored;
  const std::vector<Batch> batches = batches_of(*must(store->pin({"t", {{"line", Type::text}}})));
  for (const Batch& batch : batches) {
    for (std::size_t row = 0; row < batch.rows(); ++row) stored.append(batch.columns[0].text(row)) += '\n';
  }
  CHECK(batches.size() == 4);
  CHECK((stored == file));
}

}  // namespace
}  // namespace gridfold::test
