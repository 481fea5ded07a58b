// A table's columns, uniting two nodes' views of it, and its encoding.
#include "agent/columns/table.hpp"

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

TableSchema readings() { return {.name = "r", .key = {{"meter", Type::integer}}, .values = {{"kw", Type::real}}}; }

std::string names(const TableSchema& schema) {
  std::string all;
  for (const Field& field : schema.fields()) all += field.name + " ";
  return all;
}

TEST_CASE("every table lists node once") {
  CHECK(names(readings()) == "ts meter kw node ");
  CHECK(names({.key = {{"node", Type::text}}, .values = {{"kw"}}}) == "ts node kw ");
  CHECK(names({.kind = TableKind::text, .key = {{"file"}}, .values = {{"line"}}}) == "file line_number line node ");
}

TEST_CASE("uniting adds value columns, widens numeric ids and refuses the rest") {
  TableSchema other = readings();
  other.values = {{"volts", Type::real}};
  other.key[0].type = Type::text;
  const TableSchema both = test::must(united(readings(), other));
  CHECK(names(both) == "ts meter kw volts node ");
  CHECK(both.key[0].type == Type::text);

  other.values = {{"kw", Type::text}};
  CHECK_CONTAINS(test::must_fail(united(readings(), other)).message, "column kw of table r is DOUBLE, not VARCHAR");
  other.zone = "Europe/Berlin";
  CHECK_CONTAINS(test::must_fail(united(readings(), other)).message, "zone UTC, not Europe/Berlin");
  other.key[0].name = "site";
  CHECK_CONTAINS(test::must_fail(united(readings(), other)).message, "key meter, not site");
}

TEST_CASE("a schema survives encoding, and a malformed one is refused") {
  TableSchema schema = readings();
  schema.zone_assumed = true;
  CHECK(test::must(decode_schema(encode_schema(schema))) == schema);
  schema.values.push_back({"meter", Type::real});
  CHECK(test::must_fail(decode_schema(encode_schema(schema))).code == Errc::corrupt);
  CHECK(test::must_fail(decode_schema(Bytes{1, 2, 3})).code == Errc::corrupt);
}

}  // namespace
}  // namespace gridfold
